// An OpenCL program that had its own context, queue, buffers and kernels before it used kernpick.
// Its loss and its optimiser are still its own; kernpick does the dense layer between them.
#pragma once

#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace own_queue {

namespace kp = kernpick;

inline constexpr const char* source = R"(
  kernel void to_error(global float* output, global const float* target) {
    output[get_global_id(0)] -= target[get_global_id(0)];
  }
  kernel void descend(global float* parameters, global const float* gradients, float rate) {
    parameters[get_global_id(0)] -= rate * gradients[get_global_id(0)];
  })";

// Fits y = w . x + b by least squares.
class Regression {
 public:
  Regression(const cl::CommandQueue& queue, const std::vector<float>& x,
             const std::vector<float>& y)
      : queue_(queue),
        context_(queue.getInfo<CL_QUEUE_CONTEXT>()),
        program_(context_, source, true),
        dense_{.batch = std::ssize(y),
               .inputs = std::ssize(x) / std::ssize(y),
               .outputs = 1,
               .bias = true},
        x_(upload(x)),
        y_(upload(y)),
        output_(upload(y)),
        parameters_(upload(std::vector<float>(parameter_count()))),
        gradients_(upload(std::vector<float>(parameter_count()))),
        kernpick_(kp::Context::adopt(queue.get())) {
    forward_.prepare();
    backprop_.prepare();
  }

  // Four calls in one in-order queue, with no copy and no wait between them.
  void enqueue_step(float learning_rate) {
    const std::size_t bias = dense_.weights_bytes();  // where it starts, after the weights
    forward_.run({.input = x_.get(),
                  .weights = parameters_.get(),
                  .bias = {parameters_.get(), bias},
                  .output = output_.get()});
    to_error_({queue_, cl::NDRange(dense_.batch)}, output_, y_);
    backprop_.run({.input = x_.get(),
                   .grad_output = output_.get(),
                   .grad_weights = gradients_.get(),
                   .grad_bias = {gradients_.get(), bias}});
    descend_({queue_, cl::NDRange(parameter_count())}, parameters_, gradients_,
             learning_rate / dense_.batch);
  }

  // The weights, then the bias.
  [[nodiscard]] std::vector<float> parameters() const {
    std::vector<float> values(parameter_count());
    cl::copy(queue_, parameters_, values.begin(), values.end());
    return values;
  }

 private:
  [[nodiscard]] std::size_t parameter_count() const { return dense_.inputs + 1; }

  [[nodiscard]] cl::Buffer upload(const std::vector<float>& values) const {
    return {queue_, values.begin(), values.end(), /*readOnly=*/false};
  }

  cl::CommandQueue queue_;
  cl::Context context_;
  cl::Program program_;
  cl::KernelFunctor<cl::Buffer, cl::Buffer> to_error_{program_, "to_error"};
  cl::KernelFunctor<cl::Buffer, cl::Buffer, float> descend_{program_, "descend"};
  kp::Dense dense_;
  cl::Buffer x_, y_, output_, parameters_, gradients_;

  kp::Context kernpick_;
  kp::Auto<kp::Forward<kp::Dense>> forward_{kernpick_, dense_};
  kp::Auto<kp::BackpropWeights<kp::Dense>> backprop_{kernpick_, dense_};
};

}  // namespace own_queue

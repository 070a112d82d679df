// Dense is a 1x1 convolution of 1x1 images, with products of its own that need no copies.
#include <kernpick/ops/dense.hpp>

#include "ops/conv2d/convolution.hpp"

namespace kernpick {
namespace detail {
namespace {

Product product_of(const Pass& pass) {
  const Index inputs = pass.geometry.channels;
  const Index outputs = pass.geometry.out_channels;
  const View input{pass.input, {batch_level(pass.batch, inputs)}, {Level{inputs, 1}}};
  const View weights{pass.weights, {Level{outputs, inputs}}, {Level{inputs, 1}}};
  const View output{pass.output, {batch_level(pass.batch, outputs)}, {Level{outputs, 1}}};
  switch (pass.direction) {
    case Direction::forward:
      return {1, input, weights.transposed(), output, pass.epilogue(outputs).transposed()};
    case Direction::backward:
      return {1, output, weights, input, {.accumulate = pass.accumulate}};
    default:
      return {1, output.transposed(), input, weights, {.accumulate = pass.accumulate}, pass.bias};
  }
}

std::vector<Family<Convolution>> families(Direction /*direction*/) {
  const auto multiply = [](Plan& plan, const Pass& pass, const MainLoop& loop) {
    loop.multiply(plan, product_of(pass));
  };
  std::vector<Family<Pass>> all;
  all.reserve(main_loop_families.size());
  for (const MainLoopFamily& family : main_loop_families) {
    all.push_back({family.name, [=](const Pass& tuned, const Target& target) {
                     return candidates_on<Pass>(family.list(product_of(tuned), target), multiply);
                   }});
  }
  return layer_families(all);
}

Convolution convolution_of(const Job<Dense>& job) {
  return {job,
          {1, job.op.inputs, job.op.outputs},
          job.op.bias,
          job.op.activation,
          job.op.weights_type.value_or(job.type),
          Layout::nchw,
          false,
          job.op.pre_activation};
}

Fields fields_of(Dense& op) {
  return {required("batch", &op.batch),       required("inputs", &op.inputs),
          required("outputs", &op.outputs),   {"bias", &op.bias},
          {"activation", &op.activation},     {"type", &op.type},
          {"weights_type", &op.weights_type}, {"pre_activation", &op.pre_activation}};
}

Definition<Dense, Convolution> definition() {
  return convolution("dense", fields_of, convolution_of, families,
                     {"batch=37 inputs=131 outputs=67 bias=true activation=elu:0.5",
                      "batch=4099 inputs=11 outputs=2",
                      "batch=37 inputs=131 outputs=67 activation=gelu pre_activation=true"});
}

}  // namespace
}  // namespace detail

const detail::Signature& Dense::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Dense::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Dense::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t Dense::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t Dense::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Dense& op) { return detail::print(out, op); }

}  // namespace kernpick

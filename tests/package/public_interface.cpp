// The public interface as outside programs are written against it. Every operand is all ones, so
// each result counts the terms of its sum.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace kp = kernpick;

namespace {

void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error{"expected " + what};
}

void expect_largest(const kp::Buffer& tensor, float wanted, const std::string& name) {
  const float found = std::ranges::max(tensor.read());
  expect(std::abs(found - wanted) <= 1e-4F * wanted,
         std::to_string(wanted) + " in " + name + ", found " + std::to_string(found));
}

kp::Buffer ones(const kp::Context& context, std::size_t bytes) {
  return {context, std::vector<float>(bytes / sizeof(float), 1)};
}

// A user's own kernel. It does nothing, so it must lose the race.
struct Mine : kp::Forward<kp::Conv2d> {
  void run(const Args& /*args*/) override {}
};

void use_conv2d(const kp::Context& context) {
  const kp::Conv2d conv{.batch = 64,
                        .in_channels = 8,
                        .out_channels = 16,
                        .input = {14, 14},
                        .filter = {5, 5},
                        .padding = {2, 2},
                        .stride = {1, 1},
                        .dilation = {1, 1},
                        .groups = 1,
                        .bias = true,
                        .activation = kp::Activation::none};
  const kp::Buffer x = ones(context, conv.input_bytes());
  const kp::Buffer w = ones(context, conv.weights_bytes());
  const kp::Buffer b = ones(context, conv.bias_bytes());
  const kp::Buffer dy = ones(context, conv.output_bytes());
  const kp::Buffer y{context, conv.output_bytes()};
  const kp::Buffer dx{context, conv.input_bytes()};
  const kp::Buffer dw{context, conv.weights_bytes()};
  const kp::Buffer db{context, conv.bias_bytes()};

  kp::Auto<kp::Forward<kp::Conv2d>> forward{context, conv};
  kp::Auto<kp::Backward<kp::Conv2d>> backward{context, conv};
  kp::Auto<kp::BackpropWeights<kp::Conv2d>> backprop{context, conv};

  forward.run({.input = x, .weights = w, .bias = b, .output = y});
  backward.run({.grad_output = dy, .weights = w, .grad_input = dx});
  backprop.run({.input = x, .grad_output = dy, .grad_weights = dw, .grad_bias = db});
  expect_largest(y, 8 * 5 * 5 + 1, "y");
  expect_largest(dx, 16 * 5 * 5, "dx");
  expect_largest(dw, 64 * 14 * 14, "dw");
  expect_largest(db, 64 * 14 * 14, "db");

  std::cout << forward.report();
  std::string name = forward.report().selected;
  kp::Fixed<kp::Forward<kp::Conv2d>>{context, conv, name}.run({.input = x.mem(),
                                                               .weights = kp::Memory{w.mem(), 0},
                                                               .bias = b,
                                                               .output = y,
                                                               .accumulate = true});
  expect_largest(y, 2 * (8 * 5 * 5 + 1), "y, accumulated");

  kp::Auto<kp::Forward<kp::Conv2d>> raced{context, conv};
  raced.add("mine", std::make_unique<Mine>());
  raced.run({.input = x, .weights = w, .bias = b, .output = y});
  expect(raced.report().candidates.front().outcome == kp::Outcome::rejected, "mine to be rejected");
  expect_largest(y, 8 * 5 * 5 + 1, "y, raced");
}

void use_dense(const kp::Context& context) {
  const kp::Dense dense{.batch = 64, .inputs = 256, .outputs = 150, .bias = true};
  const kp::Buffer x = ones(context, dense.input_bytes());
  const kp::Buffer w = ones(context, dense.weights_bytes());
  const kp::Buffer b = ones(context, dense.bias_bytes());
  const kp::Buffer y{context, dense.output_bytes()};
  kp::Auto<kp::Forward<kp::Dense>>{context, dense}.run(
      {.input = x, .weights = w, .bias = b, .output = y});
  expect_largest(y, 256 + 1, "the dense layer's output");
}

void use_matmul(const kp::Context& context) {
  const kp::MatMul scores{
      .batch = 1120, .m = 10, .n = 10, .k = 256, .transpose_a = false, .transpose_b = false};
  const kp::Buffer q = ones(context, scores.a_bytes());
  const kp::Buffer k = ones(context, scores.b_bytes());
  const kp::Buffer s{context, scores.output_bytes()};
  kp::Auto<kp::Forward<kp::MatMul>>{context, scores}.run({.a = q, .b = k, .output = s});
  expect_largest(s, 256, "the scores");
}

// The library's exceptions are caught by their own type, across a shared library's edge too.
void use_wrongly(const kp::Context& context) {
  try {
    kp::Auto<kp::Forward<kp::Dense>>{context, {}}.prepare();
  } catch (const kp::Error& error) {
    return expect(error.code() == kp::ErrorCode::bad_input, "bad input");
  }
  expect(false, "an Error");
}

}  // namespace

int main() try {
  kp::Context own;
  cl_command_queue queue = clCreateCommandQueue(own.context(), own.device(), 0, nullptr);
  kp::Context context = kp::Context::adopt(queue);
  clReleaseCommandQueue(queue);  // the context has retained it

  use_conv2d(context);
  use_dense(context);
  use_matmul(context);
  use_wrongly(context);
  std::cout << "the public interface works\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

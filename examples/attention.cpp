// One causal multi-head attention block, forward and backward. The products read queries, keys and
// values where the first Dense left them, and their gradients go straight back there.
#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

#include <kernpick/kernpick.hpp>

#include "training/random.hpp"

namespace {

namespace kp = kernpick;

constexpr std::int64_t batch = 8, longest = 128, heads = 4, depth = 64, width = heads * depth;

// The batch strides are left out, so they follow each call's length.
constexpr kp::MatrixStrides packed{.head = depth,
                                   .row = 3 * width};             // [batch][time][3][heads][depth]
constexpr kp::MatrixStrides joined{.head = depth, .row = width};  // [batch][time][heads][depth]

constexpr kp::Dense project_in{.batch = batch * longest, .inputs = width, .outputs = 3 * width};
constexpr kp::MatMul match{.batch = batch,
                           .m = longest,
                           .n = longest,
                           .k = depth,
                           .transpose_b = true,
                           .heads = heads,
                           .a_strides = packed,
                           .b_strides = packed};
constexpr kp::Softmax weigh{
    .batch = batch * heads, .rows = longest, .size = longest, .scale = 0.125F, .causal = true};
constexpr kp::MatMul mix{.batch = batch,
                         .m = longest,
                         .n = depth,
                         .k = longest,
                         .heads = heads,
                         .b_strides = packed,
                         .output_strides = joined};
constexpr kp::Dense project_out{.batch = batch * longest, .inputs = width, .outputs = width};

// A tensor and its gradient.
struct Tensor {
  Tensor(const kp::Context& context, std::size_t bytes)
      : value(context, bytes), gradient(context, bytes) {}

  kp::Buffer value, gradient;
};

template <class Op>
struct Layer {
  Layer(const kp::Context& context, const Op& op) : forward(context, op), backward(context, op) {}

  kp::Auto<kp::Forward<Op>> forward;
  kp::Auto<kp::Backward<Op>> backward;
};

kp::Memory queries(const kp::Buffer& qkv) { return qkv; }
kp::Memory keys(const kp::Buffer& qkv) { return {qkv, width * sizeof(float)}; }
kp::Memory values(const kp::Buffer& qkv) { return {qkv, 2 * width * sizeof(float)}; }

// Each call takes the sequences' length, which may be any up to the longest.
struct Attention {
  void forward(std::int64_t time) {
    const std::int64_t rows = batch * time;
    first.forward.run(
        {.input = x.value, .weights = w_in.value, .output = qkv.value, .batch = rows});
    scores.forward.run({.a = queries(qkv.value),
                        .b = keys(qkv.value),
                        .output = weights.value,
                        .m = time,
                        .n = time});
    softmax.forward.run(
        {.input = weights.value, .output = weights.value, .rows = time, .size = time});
    mixing.forward.run(
        {.a = weights.value, .b = values(qkv.value), .output = mixed.value, .m = time, .k = time});
    last.forward.run(
        {.input = mixed.value, .weights = w_out.value, .output = y.value, .batch = rows});
  }

  void backward(std::int64_t time) {
    const std::int64_t rows = batch * time;
    last_weights.run({.input = mixed.value,
                      .grad_output = y.gradient,
                      .grad_weights = w_out.gradient,
                      .batch = rows});
    last.backward.run({.grad_output = y.gradient,
                       .weights = w_out.value,
                       .grad_input = mixed.gradient,
                       .batch = rows});
    mixing.backward.run({.grad_output = mixed.gradient,
                         .a = weights.value,
                         .b = values(qkv.value),
                         .grad_a = weights.gradient,
                         .grad_b = values(qkv.gradient),
                         .m = time,
                         .k = time});
    softmax.backward.run({.grad_output = weights.gradient,
                          .grad_input = weights.gradient,
                          .output = weights.value,
                          .rows = time,
                          .size = time});
    scores.backward.run({.grad_output = weights.gradient,
                         .a = queries(qkv.value),
                         .b = keys(qkv.value),
                         .grad_a = queries(qkv.gradient),
                         .grad_b = keys(qkv.gradient),
                         .m = time,
                         .n = time});
    first_weights.run({.input = x.value,
                       .grad_output = qkv.gradient,
                       .grad_weights = w_in.gradient,
                       .batch = rows});
    first.backward.run({.grad_output = qkv.gradient,
                        .weights = w_in.value,
                        .grad_input = x.gradient,
                        .batch = rows});
  }

  kp::Context context;
  Tensor x{context, project_in.input_bytes()}, y{context, project_out.output_bytes()};
  Tensor w_in{context, project_in.weights_bytes()}, w_out{context, project_out.weights_bytes()};
  Tensor qkv{context, project_in.output_bytes()}, weights{context, match.output_bytes()},
      mixed{context, mix.output_bytes()};
  Layer<kp::Dense> first{context, project_in}, last{context, project_out};
  Layer<kp::MatMul> scores{context, match}, mixing{context, mix};
  Layer<kp::Softmax> softmax{context, weigh};
  kp::Auto<kp::BackpropWeights<kp::Dense>> first_weights{context, project_in},
      last_weights{context, project_out};
};

void randomise(kp::Buffer& buffer, float bound, training::Random& random) {
  std::vector<float> data(buffer.bytes() / sizeof(float));
  for (float& value : data) value = random.uniform(bound);
  buffer.write(data);
}

// The slope of y . dy along the input's gradient by finite differences, over that gradient's claim.
double check_gradient(Attention& block, std::int64_t time) {
  constexpr float step = 0.01F;
  const std::vector<float> x = block.x.value.read(), dx = block.x.gradient.read(),
                           dy = block.y.gradient.read();
  const std::size_t count = batch * time * width;
  double found = 0, claimed = 0;
  for (const float change : {step, -step}) {
    std::vector<float> moved = x;
    for (std::size_t i = 0; i < count; ++i) moved[i] += change * dx[i];
    block.x.value.write(moved);
    block.forward(time);
    const std::vector<float> y = block.y.value.read();
    for (std::size_t i = 0; i < count; ++i) found += double{y[i]} * dy[i] / change;
    for (std::size_t i = 0; i < count; ++i) claimed += double{dx[i]} * dx[i];
  }
  block.x.value.write(x);
  return found / claimed;
}

}  // namespace

int main() try {
  Attention block{kp::Context{}};
  training::Random random{1};
  for (kp::Buffer* data : {&block.x.value, &block.y.gradient}) randomise(*data, 1.7F, random);
  for (kp::Buffer* data : {&block.w_in.value, &block.w_out.value}) randomise(*data, 0.1F, random);
  const auto step = [&](std::int64_t time) {
    block.forward(time);
    block.backward(time);
  };

  step(longest);
  std::cout << block.scores.forward.report() << block.mixing.backward.report();
  for (const std::int64_t time : {longest, std::int64_t{77}}) {
    constexpr int steps = 10;
    block.context.finish();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; ++i) step(time);
    block.context.finish();
    const kp::Seconds taken = std::chrono::steady_clock::now() - start;
    std::cout << "length " << time << ": " << taken.count() / steps * 1e3
              << " ms forward and backward, " << block.context.statistics().candidates_tried
              << " candidates tried so far, finite differences / gradient = "
              << std::round(check_gradient(block, time) * 1e3) / 1e3 << '\n';
  }
} catch (const kp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Fits y = 2 a - 3 b + 1.
#include <iostream>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace kp = kernpick;

int main() try {
  const kp::Context context;
  const kp::Dense dense{.batch = 4, .inputs = 2, .outputs = 1, .bias = true};
  kp::Auto<kp::Forward<kp::Dense>> forward{context, dense};
  kp::Auto<kp::Backward<kp::SquaredLoss>> loss{context, {.batch = 4, .size = 1}};
  kp::Auto<kp::BackpropWeights<kp::Dense>> backprop{context, dense};
  kp::Auto<kp::Forward<kp::Sgd>> sgd{context, {.size = 3}};

  const kp::Buffer x{context, std::vector<float>{1, 1, 1, -1, -1, 1, -1, -1}};
  const kp::Buffer target{context, std::vector<float>{0, 6, -4, 2}};
  const kp::Buffer y{context, dense.output_bytes()};
  const kp::Buffer w{context, dense.weights_bytes() + dense.bias_bytes()};
  const kp::Buffer dw{context, w.bytes()};
  const std::size_t bias = dense.weights_bytes();

  for (int step = 0; step < 30; ++step) {
    forward.run({.input = x, .weights = w, .bias = {w, bias}, .output = y});
    loss.run({.input = y, .target = target, .grad_input = y});
    backprop.run({.input = x, .grad_output = y, .grad_weights = dw, .grad_bias = {dw, bias}});
    sgd.run({.grad_weights = dw, .weights = w, .learning_rate = 0.25F});
  }
  const std::vector<float> fit = w.read();
  std::cout.precision(3);
  std::cout << "weights " << fit[0] << " and " << fit[1] << ", bias " << fit[2] << '\n';
} catch (const kp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

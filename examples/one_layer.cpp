#include <iostream>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace kp = kernpick;

int main() try {
  const kp::Context context;  // the best OpenCL device, or the one KERNPICK_DEVICE names

  const kp::Conv2d conv{.batch = 64,
                        .in_channels = 8,
                        .out_channels = 16,
                        .input = {14, 14},
                        .filter = {5, 5},
                        .padding = 2,
                        .activation = kp::Activation::relu};

  // Tensors stay on the device, as float32 in NCHW order.
  const kp::Buffer x{context, std::vector<float>(conv.input_bytes() / sizeof(float), 1.0F)};
  const kp::Buffer w{context, std::vector<float>(conv.weights_bytes() / sizeof(float), 0.5F)};
  const kp::Buffer y{context, conv.output_bytes()};

  // The first call checks and times the candidate kernels. Later calls only enqueue the pick.
  kp::Auto<kp::Forward<kp::Conv2d>> forward{context, conv};
  forward.run({.input = x, .weights = w, .output = y});

  std::cout << forward.report();
  std::cout << "y[0] = " << y.read()[0] << '\n';  // a corner: 8 channels * 3 * 3 * 0.5 = 36
} catch (const kp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

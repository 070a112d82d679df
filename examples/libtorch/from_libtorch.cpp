// Fits a line with LibTorch, on an OpenCL device.
#include <torch/nn/modules/linear.h>
#include <torch/optim/sgd.h>

#include <iostream>

#include <kernpick/torch.hpp>

int main() try {
  const torch::Device device = kernpick::torch_device();
  torch::nn::Linear model{2, 1};
  model->to(device);
  const torch::Tensor x = torch::randn({256, 2}, device);
  const torch::Tensor target = 2 * x.narrow(1, 0, 1) - 3 * x.narrow(1, 1, 1) + 1;

  torch::optim::SGD optimizer{model->parameters(), 0.2};
  for (int step = 0; step < 100; ++step) {
    optimizer.zero_grad();
    torch::mse_loss(model(x), target).backward();
    optimizer.step();
  }

  std::cout.precision(3);
  std::cout << "weights " << model->weight[0][0].item<float>() << " and "
            << model->weight[0][1].item<float>() << ", bias " << model->bias.item<float>() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

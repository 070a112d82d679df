// Trains a small residual network with batch normalisation on Fashion-MNIST.
#include <string>

#include "training/program.hpp"

namespace {

// A convolution that widens, a pooling, and then a block with a shortcut around it.
std::string stage(int channels) {
  const std::string convolution = std::to_string(channels) + "c3z-bn";
  return convolution + "-relu-mp2-fork-" + convolution + "-relu-" + convolution + "-add-relu";
}

}  // namespace

int main(int argc, char** argv) {
  return training::run_program(
      argc, argv, "Trains a residual network on kernels that kernpick picks for this device.",
      {.net = stage(32) + "-" + stage(64) + "-gap-10n",
       .epochs = 5,
       .data = training::fashion_mnist},
      training::train_on_images);
}

// Trains a convolutional network on Fashion-MNIST, or on any images in MNIST's format.
#include "training/program.hpp"

int main(int argc, char** argv) {
  return training::run_program(
      argc, argv, "Trains an image classifier on kernels that kernpick picks for this device.",
      {.net = training::small_convnet, .data = training::fashion_mnist}, training::train_on_images);
}

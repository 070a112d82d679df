// Mixes a program's own kernels with kernpick's, on the program's own queue.
#include <iostream>
#include <random>

#include "regression.hpp"

int main() try {
  std::mt19937 engine{1};
  std::normal_distribution<float> normal;
  std::vector<float> x, y;
  for (int row = 0; row < 256; ++row) {
    const float first = x.emplace_back(normal(engine));
    const float second = x.emplace_back(normal(engine));
    y.push_back(2 * first - 3 * second + 0.5F);
  }

  const cl::Context context{CL_DEVICE_TYPE_DEFAULT};
  own_queue::Regression regression{cl::CommandQueue{context}, x, y};
  for (int step = 0; step < 100; ++step) regression.enqueue_step(0.5F);

  const std::vector<float> fit = regression.parameters();
  std::cout.precision(3);
  std::cout << "weights " << fit[0] << " and " << fit[1] << ", bias " << fit[2] << '\n';
} catch (const std::exception& error) {
  std::cerr << "own_queue: " << error.what() << '\n';
  return 1;
}

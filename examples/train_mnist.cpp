// Trains a convolutional network on Fashion-MNIST, or on any images in MNIST's format.
#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>

#include <kernpick/kernpick.hpp>

#include "training/architecture.hpp"
#include "training/dataset.hpp"
#include "training/network.hpp"
#include "training/status_line.hpp"
#include "training/train.hpp"

namespace {

namespace kp = kernpick;
using Clock = std::chrono::steady_clock;

struct Settings {
  std::int32_t epochs = 3;
  std::int32_t batch = 128;
  std::string net = "8c5z-relu-mp2-16c5z-relu-mp3-150n-tanh-10n";
  std::string data = "/usr/share/datasets/fashion-mnist";
  std::uint32_t seed = 1;
};

double seconds_since(Clock::time_point start) { return kp::Seconds{Clock::now() - start}.count(); }

// Flushed, so that a log file keeps up.
void print_line(const std::string& line) { std::cout << line << std::endl; }

void print_picks(const training::Network& network) {
  for (const kp::Report& report : network.reports()) {
    print_line(fmt::format("{}\n    {} ({}{})", report.problem, report.selected,
                           to_string(report.basis), report.from_cache ? ", from the cache" : ""));
  }
}

kp::Options showing_searches_on(training::StatusLine& status) {
  return {.on_progress = [&status](const kp::Progress& search) {
    if (search.index == search.count) return status.clear();
    status.show(fmt::format("trying {}/{}: {}", search.index + 1, search.count, search.problem));
  }};
}

void train(const Settings& settings) {
  const Clock::time_point start = Clock::now();
  const training::Dataset data = training::read_dataset(settings.data);
  const training::Architecture architecture =
      training::make_architecture(settings.net, {.image = data.train.image},
                                  std::min<std::int64_t>(settings.batch, data.train.size()));
  data.train.check_labels(architecture.output.elements());
  data.test.check_labels(architecture.output.elements());

  training::StatusLine status;
  const kp::Context context{showing_searches_on(status)};
  training::Random random{settings.seed};
  training::Network network{context, architecture, random};
  print_line(fmt::format("device   {}", context.info().name));
  print_line(fmt::format("data     {} training and {} test images of {}x{}", data.train.size(),
                         data.test.size(), data.train.image.height, data.train.image.width));
  print_line(fmt::format("network  {}, {} parameters", settings.net,
                         training::parameter_count(architecture)));

  for (training::Epoch epoch{.count = settings.epochs}; epoch.index < epoch.count; ++epoch.index) {
    const std::string name = fmt::format("epoch {}/{}", epoch.index + 1, epoch.count);
    Clock::time_point epoch_start = Clock::now();
    const auto after_step = [&](std::int64_t done, std::int64_t steps) {
      if (epoch.index == 0 && done == 1) {
        context.finish();
        status.clear();
        print_picks(network);
        print_line(fmt::format("first step done {:.2f} s after the start", seconds_since(start)));
        epoch_start = Clock::now();  // the searches belong to the start, not to the epoch
      } else if (status.due()) {
        status.show(
            fmt::format("{}  step {}/{}  loss {:.4f}", name, done, steps, network.mean_loss()));
      }
    };
    const float loss = training::train_epoch(network, data.train, epoch, random, after_step);
    const double seconds = seconds_since(epoch_start);
    if (!std::isfinite(loss)) {
      throw std::runtime_error{fmt::format("training diverged in {}: the loss is {}", name, loss)};
    }
    const double accuracy = training::accuracy(network, data.test);
    status.clear();
    // Nine digits tell any two floats apart.
    print_line(fmt::format("{}  {:.2f} s  loss {:#.9g}  test accuracy {:.4f}", name, seconds, loss,
                           accuracy));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Settings settings;
  const CLI::Range positive{1, std::numeric_limits<std::int32_t>::max(), "POSITIVE"};
  CLI::App app{"Trains an image classifier on kernels that kernpick picks for this device."};
  app.option_defaults()->always_capture_default();
  app.add_option("--epochs", settings.epochs, "Passes over the training images")->check(positive);
  app.add_option("--batch", settings.batch, "Images in each step")->check(positive);
  app.add_option("--net", settings.net, "The layers, in DeepCL's notation");
  app.add_option("--data", settings.data, "A folder of IDX files, gzipped or not");
  app.add_option("--seed", settings.seed, "For the first weights and the order of the images");
  app.footer(
      "Layers: 8c5 is 8 filters of 5x5, and 8c5z pads with zeros; mp2 is 2x2 max pooling;\n"
      "150n is a dense layer; relu, tanh, sigmoid, elu and linear are activations;\n"
      "3*(32c3z-relu) repeats. KERNPICK_DEVICE chooses the device.\n\n"
      "Example: train_mnist --net 300n-relu-10n --epochs 5");
  CLI11_PARSE(app, argc, argv);
  train(settings);
} catch (const std::exception& error) {
  std::cerr << "train_mnist: " << error.what() << '\n';
  return 1;
}

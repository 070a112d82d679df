#include "training/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <iostream>
#include <stdexcept>

#include "training/dataset.hpp"
#include "training/network.hpp"
#include "training/pick_table.hpp"
#include "training/train.hpp"

namespace training {
namespace {

namespace kp = kernpick;
using Clock = std::chrono::steady_clock;

const Clock::time_point program_start = Clock::now();

std::string name_of(const Epoch& epoch) {
  return fmt::format("epoch {}/{}", epoch.index + 1, epoch.count);
}

}  // namespace

kp::Options showing_searches_on(StatusLine& status) {
  return {.on_progress = [&status](const kp::Progress& search) {
    if (search.index == search.count) return status.clear();
    status.show(fmt::format("trying {}/{}: {}", search.index + 1, search.count, search.problem));
  }};
}

Trainer::Trainer() : context_(showing_searches_on(status_)) {}

void print_line(const std::string& line) { std::cout << line << '\n' << std::flush; }

double seconds_running() { return kp::Seconds{Clock::now() - program_start}.count(); }

void print_picks(const Network& network) {
  std::cout << pick_table(network.reports()) << std::flush;
}

void print_epoch(const Epoch& epoch, double seconds, float loss, double accuracy) {
  if (!std::isfinite(loss)) {
    throw std::runtime_error{
        fmt::format("training diverged in {}: the loss is {}", name_of(epoch), loss)};
  }
  // Nine digits tell any two floats apart.
  print_line(fmt::format("{}  {:.3f} s  loss {:#.9g}  test accuracy {:.4f}", name_of(epoch),
                         seconds, loss, accuracy));
}

void Trainer::train(const Settings& settings, const Architecture& architecture,
                    const Examples& training_set, const Examples& test_set) {
  Random random{settings.seed};
  Network network{context_, architecture, random};
  print_line(fmt::format("device   {}", context_.info().name));
  print_line(
      fmt::format("network  {}, {} parameters", settings.net, parameter_count(architecture)));

  for (Epoch epoch{.count = settings.epochs}; epoch.index < epoch.count; ++epoch.index) {
    double epoch_start = seconds_running();
    const auto after_step = [&](std::int64_t done, std::int64_t steps) {
      if (epoch.index == 0 && done == 1) {
        context_.finish();
        status_.clear();
        print_picks(network);
        print_line(fmt::format("first step done {:.2f} s after the start", seconds_running()));
        epoch_start = seconds_running();  // the searches belong to the start, not to the epoch
      } else if (status_.due()) {
        status_.show(fmt::format("{}  step {}/{}  loss {:.4f}", name_of(epoch), done, steps,
                                 network.mean_loss()));
      }
    };
    const float loss = train_epoch(network, training_set, epoch, random, after_step);
    const double seconds = seconds_running() - epoch_start;
    const double right = accuracy(network, test_set);
    status_.clear();
    print_epoch(epoch, seconds, loss, right);
  }
}

void train_on_images(const Settings& settings) {
  // Unpacking the images takes about as long as opening a GPU.
  std::future<Dataset> reading =
      std::async(std::launch::async, read_dataset, settings.data_folder());
  Trainer trainer;
  const Dataset data = reading.get();
  const Architecture architecture = make_architecture(
      settings.net, {.image = data.train.image},
      std::min<std::int64_t>(settings.batch, data.train.size()), settings.storage);
  data.train.check_labels(architecture.output.elements());
  data.test.check_labels(architecture.output.elements());
  print_line(fmt::format("data     {} training and {} test images of {}x{}", data.train.size(),
                         data.test.size(), data.train.image.height, data.train.image.width));
  trainer.train(settings, architecture, data.train, data.test);
}

}  // namespace training

// Trains one network on many devices: mpirun -n 2 train_mpi. Each rank takes a share of every
// batch, and all take the same step along the sum of their gradients.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string_view>

#include "devices.hpp"
#include "training/dataset.hpp"
#include "training/program.hpp"

namespace training {
namespace {

namespace kp = kernpick;

// Ranks that differed in these would wait for each other for ever, or train different networks.
void require_agreement(const World& world, const Settings& settings, const ImageSet& images) {
  const std::string mine =
      fmt::format("--net {} --epochs {} --batch {} --seed {} on {} images of {}x{}", settings.net,
                  settings.epochs, settings.batch, settings.seed, images.size(),
                  images.image.height, images.image.width) +
      (settings.storage.type == kp::DataType::float16 ? " with loss scaling" : "") +
      (settings.storage.layout == kp::Layout::nhwc ? " in NHWC" : "");
  const std::string first = world.gather(mine).front();
  if (mine != first)
    throw std::runtime_error{fmt::format("it has {}, and rank 0 has {}", mine, first)};
}

void print_from_each(const World& world, const std::string& line) {
  for (const std::string& each : world.gather(fmt::format("rank {}  {}", world.rank(), line))) {
    if (world.rank() == 0) print_line(each);
  }
}

// Leaves the whole batch's gradients on every rank. Returns this rank's part of its loss.
float backpropagate_together(const World& world, Network& network, const Examples& examples,
                             std::span<const std::size_t> batch) {
  const std::size_t begin = batch.size() * world.rank() / world.size();
  const std::size_t end = batch.size() * (world.rank() + 1) / world.size();
  const float share = static_cast<float>(end - begin) / batch.size();
  network.reset_loss();
  // A last batch may be too short to give each rank an example.
  if (end > begin) network.backpropagate(examples.batch(batch.subspan(begin, end - begin)));
  const float loss = end > begin ? share * network.mean_loss() : 0;

  const kp::Mapped<float> gradients = network.gradients().map();
  for (float& gradient : gradients) gradient *= share;
  World::sum(gradients);
  return loss;
}

float train_epoch_together(const World& world, Network& network, const Examples& examples,
                           std::int64_t batch, const Epoch& epoch, Random& random) {
  const auto batches = shuffled_batches(examples, batch, random);
  const std::int64_t steps = std::ssize(batches);
  double total = 0;
  for (std::int64_t step = 0; step < steps; ++step) {
    total += backpropagate_together(world, network, examples, batches[step]);
    network.update(learning_rate(batch, epoch.progress(step, steps)));
    if (epoch.index == 0 && step == 0 && world.rank() == 0) {
      print_picks(network);
      print_line(fmt::format("first step done {:.2f} s after the start", seconds_running()));
    }
  }
  auto loss = static_cast<float>(total / steps);
  World::sum({&loss, 1});
  return loss;
}

std::size_t hash_of_weights(Network& network) {
  const std::vector<char> bytes = network.parameters().read<char>();
  return std::hash<std::string_view>{}({bytes.data(), bytes.size()});
}

void train_together(const World& world, const Settings& settings) {
  const Dataset data = read_dataset(settings.data_folder());
  require_agreement(world, settings, data.train);
  const std::int64_t batch = std::min<std::int64_t>(settings.batch, data.train.size());
  const std::int64_t largest_share = (batch + world.size() - 1) / world.size();
  const Architecture architecture =
      make_architecture(settings.net, {.image = data.train.image}, largest_share, settings.storage);
  data.train.check_labels(architecture.output.elements());
  data.test.check_labels(architecture.output.elements());

  kp::Context context = open_device(world);
  Random random{settings.seed};  // so every rank has the same weights, and the same batches
  Network network{context, architecture, random};
  const std::size_t tuned = tune_together(world, context, network.reports());
  const std::int64_t tried = context.statistics().candidates_tried;
  print_from_each(world, fmt::format("tuned {} problems on {}", tuned, context.info().name));

  for (Epoch epoch{.count = settings.epochs}; epoch.index < epoch.count; ++epoch.index) {
    const double start = seconds_running();
    const float loss = train_epoch_together(world, network, data.train, batch, epoch, random);
    const double seconds = seconds_running() - start;
    if (world.rank() == 0) print_epoch(epoch, seconds, loss, accuracy(network, data.test));
  }
  print_from_each(
      world, fmt::format("weights {:016x}, {} candidates tried since the exchange",
                         hash_of_weights(network), context.statistics().candidates_tried - tried));
}

void run_rank(const Settings& settings) {
  const World world;
  try {
    train_together(world, settings);
  } catch (const std::exception& error) {
    world.abort(error.what());
  }
}

}  // namespace
}  // namespace training

int main(int argc, char** argv) {
  return training::run_program(argc, argv,
                               "Trains an image classifier under mpirun, on a device for each "
                               "rank. The batch is shared among the ranks.",
                               {.net = training::small_convnet, .data = training::fashion_mnist},
                               training::run_rank);
}

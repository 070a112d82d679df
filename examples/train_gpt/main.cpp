// Trains a GPT on any text file. model.hpp has the model, and this the loop.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <stdexcept>

#include "train_gpt/settings.hpp"
#include "train_gpt/text.hpp"
#include "training/program.hpp"

namespace gpt {
namespace {

using training::Graph;
using training::print_line;

const std::string version_key = "kernpick_train_gpt", version = "1";

// It rises for a twentieth of the run, and then falls along a cosine to a tenth.
float learning_rate_at(std::int64_t step, const Settings& settings) {
  const double done = static_cast<double>(step + 1) / static_cast<double>(settings.steps);
  return settings.size.learning_rate *
         std::min(20 * done, 0.55 + 0.45 * std::cos(std::numbers::pi * done));
}

// With the picks, since another race may pick kernels that round differently.
void save(Graph& graph, const Settings& settings, std::int64_t steps_done) {
  training::SavedTensors saved = graph.parameters().save();
  saved.metadata = {{version_key, version},
                    {"steps_done", std::to_string(steps_done)},
                    {"picks", graph.context().export_picks()},
                    {"format", "pt"}};
  training::write_safetensors(settings.checkpoint, saved);
}

// From the checkpoint, or else from given weights, or else at random. Returns the steps done.
std::int64_t start(Graph& graph, const Settings& settings) {
  if (std::filesystem::exists(settings.checkpoint)) {
    training::SavedTensors saved = training::read_safetensors(settings.checkpoint);
    if (saved.metadata[version_key] != version)
      throw std::runtime_error{
          settings.checkpoint.string() +
          " is no checkpoint that this release knows; to start from its weights, use --weights"};
    graph.context().import_picks(saved.metadata["picks"]);
    graph.parameters().load(saved, /*with_state=*/true);
    print_line(fmt::format("resuming after step {}", saved.metadata["steps_done"]));
    return std::stoll(saved.metadata["steps_done"]);
  }
  if (settings.weights.empty()) {
    graph.parameters().initialise(settings.seed);
  } else {
    graph.parameters().load(training::read_safetensors(settings.weights), /*with_state=*/false);
  }
  // A place that cannot be written must show now, and not after the work.
  if (!settings.checkpoint.empty()) save(graph, settings, 0);
  return 0;
}

void train(Graph& graph, const Text& text, const Settings& settings, training::StatusLine& status) {
  const std::int64_t first = start(graph, settings),
                     steps_in_a_line = std::max<std::int64_t>(settings.steps / 10, 1);
  std::int64_t last_shown = first;
  double shown_at = training::seconds_running();
  for (std::int64_t step = first; step < settings.stop_at; ++step) {
    graph.backpropagate(text.training_batch(settings.seed, step));
    graph.parameters().update(learning_rate_at(step, settings));

    // Reading the loss waits for the device, so most steps do not.
    const std::int64_t done = step + 1;
    const bool is_last = done == settings.stop_at,
               gets_a_line = step == first || is_last || done % steps_in_a_line == 0;
    const bool saves = !settings.checkpoint.empty() && (is_last || done % settings.save_every == 0);
    if (!gets_a_line && !saves && !status.due()) continue;
    const float loss = graph.loss();
    if (!std::isfinite(loss))
      throw std::runtime_error{fmt::format("training diverged by step {}", done)};
    const std::string line = fmt::format("step {}/{}  loss {:#.9g}", done, settings.steps, loss);
    status.show(gets_a_line ? "" : line);
    if (gets_a_line) {
      const double now = training::seconds_running(), seconds = now - std::exchange(shown_at, now);
      print_line(
          fmt::format("{}  {:.1f} ms a step", line,
                      1e3 * seconds / static_cast<double>(done - std::exchange(last_shown, done))));
    }
    if (saves) save(graph, settings, done);
  }
}

double validation_loss(Graph& graph, const Text& text) {
  double sum = 0, count = 0;
  for (std::int64_t index = 0; index < text.validation_batches(); ++index) {
    const Graph::Batch batch = text.validation_batch(index);
    const auto targets = static_cast<double>(
        std::ranges::count_if(batch.targets, [](int each) { return each >= 0; }));
    graph.evaluate(batch);
    sum += targets * graph.loss();
    count += targets;
  }
  return sum / count;
}

// For comparing with another implementation of the model.
void save_logits(Graph& graph, const Text& text, const Settings& settings) {
  graph.evaluate(text.validation_batch(0));
  training::SavedTensor logits{{settings.length, settings.size.vocabulary}};
  for (std::int64_t row = 0; row < settings.length; ++row)
    std::ranges::copy(graph.logits(row), std::back_inserter(logits.values));
  training::write_safetensors(settings.logits, {{{"logits", logits}}});
}

// The largest logit after Gumbel noise is added is a draw from their softmax.
std::int32_t draw(std::vector<float> logits, training::Random& random) {
  constexpr float temperature = 0.8F;
  for (float& logit : logits)
    logit = logit / temperature - std::log(-std::log(0.5F + random.uniform(0.5F)));
  return std::ranges::max_element(logits) - logits.begin();
}

// It goes on from the first sequence of the last tenth, in a window that slides along.
std::string sample(Graph& graph, const Text& text, const Settings& settings) {
  training::Random random{settings.seed};
  Graph::Batch batch = text.validation_batch(0);
  const auto window = batch.tokens.begin();
  std::int64_t filled = std::min(settings.length, text.size() / 10);
  std::string written;
  for (std::int64_t count = 0; count < settings.sample; ++count) {
    graph.evaluate(batch);
    const std::int32_t token = draw(graph.logits(filled - 1), random);
    if (filled == settings.length) std::shift_left(window, window + filled--, 1);
    window[filled++] = token;
    // A terminal must not be sent control codes.
    const bool is_control = (token < ' ' && token != '\n' && token != '\t') || token == 0x7f;
    written += text.is_of_bytes() ? std::string(1, is_control ? '?' : static_cast<char>(token))
                                  : fmt::format("{} ", token);
  }
  return written;
}

void run(const Settings& settings) {
  const Text text{settings.text, settings.size.vocabulary, settings.size.batch, settings.length};
  training::StatusLine status;
  const kernpick::Context context{training::showing_searches_on(status)};
  Graph graph{context, settings.type, settings.size.batch, settings.length};
  build(graph, settings.size);
  print_line(fmt::format("device  {}\nmodel   {} parameters\ntext    {} tokens",
                         context.info().name, graph.parameters().count(), text.size()));

  train(graph, text, settings, status);
  print_line(fmt::format("validation loss {:.3f}", validation_loss(graph, text)));
  if (!settings.logits.empty()) save_logits(graph, text, settings);
  if (settings.sample > 0) print_line('\n' + sample(graph, text, settings));
}

}  // namespace
}  // namespace gpt

int main(int argc, char** argv) { return gpt::run_program(argc, argv, gpt::run); }

#include "train_gpt/settings.hpp"

#include "training/choices.hpp"

namespace gpt {

int run_program(int argc, char** argv, const std::function<void(const Settings&)>& work) {
  Settings settings;
  std::optional<std::int64_t> batch, length, stop_at;
  std::optional<float> learning_rate;
  const CLI::Range count{0, 1'000'000'000, "COUNT"}, positive{1, 1'000'000'000, "POSITIVE"};
  CLI::App app{"Trains a GPT on the bytes of a text file."};
  app.option_defaults()->always_capture_default();
  const auto add_file = [&](const char* flag, std::filesystem::path& file, const char* help) {
    return app
        .add_option_function<std::string>(
            flag,
            [&file](const std::string& name) {
              file = std::u8string{name.begin(), name.end()};
            },
            help)
        ->type_name("FILE");
  };
  add_file("--text", settings.text, "Any file; for gpt2, token ids of two bytes")->required();
  app.add_option("--steps", settings.steps, "Over which the learning rate falls")->check(count);
  app.add_option("--seed", settings.seed, "For the first weights, the batches and the sample");
  training::add_type_choice(app, settings.type);
  training::add_choice(app, "--size", settings.size, "gpt2 has 124M parameters",
                       {{"small", small}, {"tiny", tiny}, {"gpt2", gpt2}});
  app.add_option("--batch", batch, "Sequences in each step")->check(positive);
  app.add_option("--length", length, "Tokens in a sequence")->check(positive);
  app.add_option("--learning-rate", learning_rate, "At its highest")->check(CLI::NonNegativeNumber);
  add_file("--weights", settings.weights, "To start from, in safetensors");
  add_file("--checkpoint", settings.checkpoint, "To save to, and to resume from if it exists");
  app.add_option("--save-every", settings.save_every, "Steps between two checkpoints")
      ->check(positive);
  app.add_option("--stop-at", stop_at, "A step to stop after, short of --steps")->check(count);
  app.add_option("--sample", settings.sample, "Tokens to write at the end")->check(count);
  add_file("--logits", settings.logits, "To write the first validation sequence's to");
  app.footer(
      "KERNPICK_DEVICE chooses the device.\n\nExample: train_gpt --text "
      "/usr/share/common-licenses/GPL-3 --steps 200");
  CLI11_PARSE(app, argc, argv);

  settings.size.batch = batch.value_or(settings.size.batch);
  settings.size.learning_rate = learning_rate.value_or(settings.size.learning_rate);
  settings.length = length.value_or(settings.size.context);
  settings.stop_at = std::min(stop_at.value_or(settings.steps), settings.steps);
  return training::exit_status_of("train_gpt", [&] {
    if (settings.length > settings.size.context)
      throw std::runtime_error{"--length is beyond the model's context of " +
                               std::to_string(settings.size.context)};
    work(settings);
  });
}

}  // namespace gpt

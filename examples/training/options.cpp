#include <filesystem>
#include <limits>

#include "training/choices.hpp"
#include "training/program.hpp"

namespace training {

int run_program(int argc, char** argv, const std::string& description, Settings settings,
                const std::function<void(const Settings&)>& work) {
  const std::string name = std::filesystem::path{argv[0]}.filename().string();
  const CLI::Range positive{1, std::numeric_limits<std::int32_t>::max(), "POSITIVE"};
  CLI::App app{description};
  app.option_defaults()->always_capture_default();
  app.add_option("--epochs", settings.epochs, "Passes over the training set")->check(positive);
  app.add_option("--batch", settings.batch, "Examples in each step")->check(positive);
  app.add_option("--net", settings.net, "The layers, in DeepCL's notation");
  if (!settings.data.empty())
    app.add_option("--data", settings.data, "A folder of IDX files, gzipped or not");
  if (settings.rows > 0)
    app.add_option("--rows", settings.rows, "Rows to train on")->check(CLI::Range{1, 20'000'000});
  app.add_option("--seed", settings.seed, "For the first weights and the order of the examples");
  add_type_choice(app, settings.storage.type);
  using kernpick::Layout;
  add_choice(app, "--layout", settings.storage.layout, "Of images",
             {{"nchw", Layout::nchw}, {"nhwc", Layout::nhwc}});
  app.footer(
      "Layers: 8c5 is 8 filters of 5x5, and 8c5z pads with zeros; mp2 is 2x2 max pooling;\n"
      "150n is a dense layer; relu, tanh, sigmoid, elu and linear are activations;\n"
      "bn is batch normalisation; gap is global average pooling; add adds what fork kept;\n"
      "3*(32c3z-relu) repeats. KERNPICK_DEVICE chooses the device.\n\n"
      "Example: " +
      name + " --net 300n-relu-10n --epochs 5");
  CLI11_PARSE(app, argc, argv);
  return exit_status_of(name, [&] { work(settings); });
}

}  // namespace training

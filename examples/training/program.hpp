// What the programs that train a classifier share: their options, and what they print.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "training/architecture.hpp"
#include "training/status_line.hpp"
#include "training/train.hpp"

namespace training {

struct Settings {
  std::string net{};
  std::int32_t epochs = 3;
  std::int32_t batch = 128;
  std::uint32_t seed = 1;
  Storage storage{};
  // A program has an option for whichever of these two it gives a default.
  std::string data{};
  std::int32_t rows = 0;

  // On Windows `data` is UTF-8, and MinGW's path would read a plain string as Latin-1.
  [[nodiscard]] std::filesystem::path data_folder() const {
    return std::u8string{data.begin(), data.end()};
  }
};

inline const std::string small_convnet = "8c5z-relu-mp2-16c5z-relu-mp3-150n-tanh-10n";
inline const std::string fashion_mnist = "/usr/share/datasets/fashion-mnist";

// Reads the options over the defaults, and calls `work`. Returns the exit status.
int run_program(int argc, char** argv, const std::string& description, Settings settings,
                const std::function<void(const Settings&)>& work);

// Since this process began.
[[nodiscard]] double seconds_running();

void print_picks(const Network& network);

// Throws if the loss shows that training has diverged.
void print_epoch(const Epoch& epoch, double seconds, float loss, double accuracy);

[[nodiscard]] kernpick::Options showing_searches_on(StatusLine& status);

// Opens the device, and shows the progress of its searches.
class Trainer {
 public:
  Trainer();
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  // Prints the picks, and a line for each epoch.
  void train(const Settings& settings, const Architecture& architecture,
             const Examples& training_set, const Examples& test_set);

 private:
  StatusLine status_;
  kernpick::Context context_;
};

// Trains on the images in Settings::data.
void train_on_images(const Settings& settings);

// Flushed, so that a log file keeps up.
void print_line(const std::string& line);

}  // namespace training

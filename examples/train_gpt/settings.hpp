#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "train_gpt/model.hpp"

namespace gpt {

struct Settings {
  std::filesystem::path text, checkpoint, weights, logits;
  Size size = small;
  std::int64_t length = 0;
  std::int64_t steps = 600, stop_at = 0, save_every = 200, sample = 200;
  std::uint32_t seed = 1;
  kernpick::DataType type = kernpick::DataType::float32;
};

// Reads the options, and calls `work`. Returns the exit status.
int run_program(int argc, char** argv, const std::function<void(const Settings&)>& work);

}  // namespace gpt

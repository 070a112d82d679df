// The safetensors format: a header in JSON that names the tensors, and then their bytes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace training {

struct SavedTensor {
  std::vector<std::int64_t> shape{};
  std::vector<float> values{};

  bool operator==(const SavedTensor&) const = default;
};

struct SavedTensors {
  std::map<std::string, SavedTensor> tensors{};
  std::map<std::string, std::string> metadata{};
};

// Takes the tensors in float32, float16 and bfloat16, and passes over any others.
[[nodiscard]] SavedTensors read_safetensors(const std::filesystem::path& file);

// In float32. The file is replaced only once all of it is written.
void write_safetensors(const std::filesystem::path& file, const SavedTensors& saved);

}  // namespace training

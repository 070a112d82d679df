// The IDX format of MNIST: a header of big-endian sizes, then the elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace training {

struct IdxArray {
  std::vector<std::int64_t> sizes{};
  std::vector<std::uint8_t> elements{};
};

inline constexpr std::int64_t max_idx_bytes = std::int64_t{4} << 30;

// Reads an array of unsigned bytes with `rank` dimensions, gzipped or not. Errors name the file
// and the byte, counted after decompression.
[[nodiscard]] IdxArray read_idx(const std::filesystem::path& path, std::size_t rank);

}  // namespace training

// How a tensor's elements are stored, and in what order.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <kernpick/export.h>

namespace kernpick {

// A layer's `type` is one of the first three, whose sums are all taken in float32. A boolean is a
// byte.
enum class DataType { float32, float16, bfloat16, int32, int64, boolean, uint8 };

// The order of an image's axes in memory. In NHWC, filters are [out][height][width][in / groups],
// as in PyTorch's channels_last.
enum class Layout { nchw, nhwc };

constexpr std::size_t element_bytes(DataType type) {
  if (type == DataType::float16 || type == DataType::bfloat16) return 2;
  return type == DataType::int64 ? 8 : type == DataType::boolean || type == DataType::uint8 ? 1 : 4;
}

// Numbers as a tensor of a floating-point type holds them, rounded to nearest even; and back.
[[nodiscard]] KERNPICK_API std::vector<std::byte> encode(std::span<const float> numbers,
                                                         DataType type);
[[nodiscard]] KERNPICK_API std::vector<float> decode(std::span<const std::byte> bytes,
                                                     DataType type);

}  // namespace kernpick

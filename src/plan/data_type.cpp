#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include <kernpick/data_type.hpp>

#include "plan/names.hpp"
#include "plan/tensor.hpp"

namespace kernpick {
namespace {

constexpr std::uint16_t sign_bit = 0x8000, float16_infinity = 0x7c00, float16_nan = 0x7e00;

std::uint16_t to_bfloat16(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  return (std::isnan(number) ? bits | 0x40'0000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::uint16_t to_float16(float number) {
  if (std::isnan(number)) return float16_nan;
  const float size = std::min(std::abs(number), 0x1p16F);
  const int exponent = std::ilogb(std::max(size, 0x1p-14F));
  // The leading 1 of a normal number, and any carry, add to the exponent's field.
  const auto bits = ((exponent + 14) << 10) + std::lrint(std::scalbn(size, 10 - exponent));
  return bits | (std::signbit(number) ? sign_bit : 0);
}

float from_float16(std::uint16_t bits) {
  const int unsigned_bits = bits & ~sign_bit;
  if (unsigned_bits > float16_infinity) return std::numeric_limits<float>::quiet_NaN();
  const int exponent = std::max(unsigned_bits >> 10, 1) - 15;
  const auto significand = static_cast<float>(unsigned_bits - ((exponent + 14) << 10));
  const float size = unsigned_bits == float16_infinity ? std::numeric_limits<float>::infinity()
                                                       : std::scalbn(significand, exponent - 10);
  return (bits & sign_bit) != 0 ? -size : size;
}

template <class To, class From>
std::vector<To> reinterpreted(std::span<const From> values) {
  if (values.size_bytes() % sizeof(To) != 0)
    detail::refuse("{} bytes are no whole number of elements of {}", values.size(), sizeof(To));
  std::vector<To> result(values.size_bytes() / sizeof(To));
  if (!result.empty()) std::memcpy(result.data(), values.data(), values.size_bytes());
  return result;
}

}  // namespace

std::vector<std::byte> encode(std::span<const float> numbers, DataType type) {
  detail::require_floating_point("type", type);
  if (type == DataType::float32) return reinterpreted<std::byte>(numbers);
  std::vector<std::uint16_t> bits(numbers.size());
  std::ranges::transform(numbers, bits.begin(),
                         type == DataType::float16 ? to_float16 : to_bfloat16);
  return reinterpreted<std::byte, std::uint16_t>(bits);
}

std::vector<float> decode(std::span<const std::byte> bytes, DataType type) {
  detail::require_floating_point("type", type);
  if (type == DataType::float32) return reinterpreted<float>(bytes);
  const std::vector<std::uint16_t> bits = reinterpreted<std::uint16_t>(bytes);
  std::vector<float> numbers(bits.size());
  std::ranges::transform(bits, numbers.begin(),
                         type == DataType::float16 ? from_float16 : from_bfloat16);
  return numbers;
}

void detail::require_floating_point(std::string_view name, DataType type) {
  if (!is_floating(type))
    refuse("{} is {}, and float32, float16 or bfloat16 is needed", name, name_of(type));
}

}  // namespace kernpick

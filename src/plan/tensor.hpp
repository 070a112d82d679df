#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include <kernpick/data_type.hpp>

#include "plan/basics.hpp"

namespace kernpick::detail {

constexpr Index bytes_of(DataType type) { return static_cast<Index>(element_bytes(type)); }

// Whether it is one of the 16-bit types.
constexpr bool is_narrow(DataType type) { return bytes_of(type) == 2; }

// The distance from 1 to the next number of a 16-bit type; 0 for float32, whose roundings each
// operation counts for itself.
constexpr double spacing_of(DataType type) {
  return type == DataType::bfloat16 ? 0x1p-7 : type == DataType::float16 ? 0x1p-10 : 0;
}

constexpr bool is_floating(DataType type) { return type == DataType::float32 || is_narrow(type); }
void require_floating_point(std::string_view name, DataType type);

// Sums, and all that kernels keep in local memory, are floats whatever the tensors' type.
inline constexpr Index float_bytes = bytes_of(DataType::float32);

inline constexpr std::size_t most_axes = 8;

struct Dimension {
  Index size = 1;
  Index stride = 0;  // in elements

  bool operator==(const Dimension&) const = default;
};

// All of a tensor lies within the first `width` elements of every `period`.
struct Stripes {
  Index period, width;
};

// Where a tensor's elements lie. The dimensions are in the order of the operation's definition,
// whatever their order in memory.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Index> sizes);  // row-major, with no gaps
  static Shape strided(std::vector<Dimension> dimensions);
  static Shape images(Index count, Index channels, Index height, Index width, Layout layout);

  [[nodiscard]] const std::vector<Dimension>& dimensions() const { return dimensions_; }
  [[nodiscard]] Index count() const { return count_; }
  // From the first element to the last.
  [[nodiscard]] Index span() const { return span_; }
  [[nodiscard]] bool has_gaps() const { return span_ > count_; }
  [[nodiscard]] const std::vector<Stripes>& stripes() const { return stripes_; }

  // Whether going through both in their own order meets the same offsets.
  [[nodiscard]] bool lies_like(const Shape& other) const;

  // Throws if it is too large, or is written and has two elements in one place.
  void require_valid(std::string_view tensor, bool is_written) const;

 private:
  std::vector<Dimension> dimensions_;
  Index count_ = 0, span_ = 0;
  std::vector<Stripes> stripes_;
  std::optional<Stripes> overlap_;  // a stride that is less than the width that it repeats
};

// A trial fills a tensor uniformly from [low, high).
struct Values {
  float low = -1;
  float high = 1;
  float mean = 0;  // added in one check, since some faults do not show around zero
  std::optional<std::int32_t> now_and_then{};  // an integer with a meaning of its own
};

// A result is right within absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double with_mean = 0;  // added to `relative` where the values have their mean
};

struct Tensor {
  enum class Use {
    read,
    written,
    updated,    // state, read and written by every call
    ignored,    // this call does not need it
    forbidden,  // passing it shows that the descriptor is not what the caller meant
  };

  std::string_view name;
  Use use = Use::read;
  Shape shape{};
  Tolerance tolerance{};
  Values values{};
  DataType type = DataType::float32;
  bool has_own_type = false;     // else it takes its descriptor's
  bool in_place = false;         // it may be exactly a tensor that is read
  bool is_read_in_part = false;  // a stride or a mask may skip much of it
  float if_empty = 0;            // what a call with a size of 0 writes

  [[nodiscard]] bool is_result() const { return use == Use::written || use == Use::updated; }
  [[nodiscard]] bool is_used() const { return use == Use::read || is_result(); }
  [[nodiscard]] Index bytes() const { return shape.span() * bytes_of(type); }

  [[nodiscard]] Tensor only_if(bool is_needed, Use otherwise = Use::ignored) &&;
  [[nodiscard]] Tensor or_in_place() &&;
  [[nodiscard]] Tensor in_part_if(bool skips) &&;
  [[nodiscard]] Tensor of_type(DataType other) &&;
};

Tensor reads(std::string_view name, Shape shape, Values values = {});
Tensor writes(std::string_view name, Shape shape, Tolerance tolerance);
Tensor updates(std::string_view name, Shape shape, Tolerance tolerance, Values values = {});

}  // namespace kernpick::detail

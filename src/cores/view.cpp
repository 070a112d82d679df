#include "cores/view.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <iterator>

namespace kernpick::detail {

// Granlund and Montgomery's round-up loop.
shared::Divisor divisor(Index value) {
  const auto whole = static_cast<std::uint32_t>(std::clamp<Index>(value, 1, max_elements));
  const auto shift = static_cast<std::uint32_t>(std::bit_width(whole - 1));
  return {whole,
          static_cast<std::uint32_t>((((std::uint64_t{1} << shift) - whole) << 32) / whole + 1),
          shift};
}

Axis::Axis(std::initializer_list<Level> outermost_first) {
  std::size_t count = 0;
  for (auto level = std::rbegin(outermost_first); level != std::rend(outermost_first); ++level) {
    if (level->size == 1 && !level->is_batch) continue;
    Level* below = count > 0 && !level->is_batch ? &levels_[count - 1] : nullptr;
    if (below != nullptr && level->stride == below->size * below->stride) {
      below->size *= level->size;
    } else {
      levels_.at(count++) = *level;
    }
  }
}

Index Axis::size() const { return volume({levels_[0].size, levels_[1].size, levels_[2].size}); }

bool Axis::is_plain() const { return size() == inner().size; }

bool Axis::has_batch() const { return std::ranges::any_of(levels_, &Level::is_batch); }

bool Axis::strides_are_multiples_of(Index width) const {
  return std::ranges::all_of(levels_,
                             [&](const Level& level) { return level.stride % width == 0; });
}

bool Axis::has_runs_of(Index width) const {
  return inner().stride == 1 && !inner().is_batch && inner().size % width == 0 &&
         levels_[1].stride % width == 0 && levels_[2].stride % width == 0;
}

// Each step corrects the one below it, so that a kernel needs quotients and no remainders.
shared::Axis Axis::packed() const {
  const auto wrap = [](Index value) { return static_cast<std::uint32_t>(value); };
  const auto step = [&](std::size_t level) {
    const Level& below = levels_[level - 1];
    return wrap(levels_[level].stride) - wrap(below.size) * wrap(below.stride);
  };
  return {size(),
          divisor(levels_[0].size),
          divisor(levels_[1].size),
          {wrap(inner().stride), step(1), step(2)}};
}

bool View::is_row_major() const {
  const Index along_row = std::abs(columns.inner().stride);
  const Index along_column = std::abs(rows.inner().stride);
  return along_column == 0 || (along_row != 0 && along_row <= along_column);
}

bool View::has_vectors(Index width) const {
  return columns.has_runs_of(width) && rows.strides_are_multiples_of(width) &&
         stride % width == 0 && run_step() % width == 0;
}

shared::View View::packed() const {
  return {rows.packed(), columns.packed(), static_cast<std::uint32_t>(stride),
          static_cast<std::uint32_t>(run_step()), divisor(run.size)};
}

Epilogue Epilogue::transposed() const {
  Epilogue result = *this;
  std::swap(result.bias_per_row, result.bias_per_column);
  return result;
}

shared::Epilogue Epilogue::packed() const {
  return {bias_per_matrix,
          bias_per_row,
          bias_per_column,
          negative_slope,
          negative_slope == 0 ? 0 : -std::numeric_limits<float>::infinity(),
          accumulate};
}

}  // namespace kernpick::detail

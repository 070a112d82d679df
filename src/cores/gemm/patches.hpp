// The operands of the 16-bit main loops, which fetch blocks of 64 places by 64 channels. Unlike a
// View, these have bounds, so an image is padded as it is fetched.
#pragma once

#include "cores/reduce.hpp"

namespace kernpick::detail {

inline constexpr Index block_side = 64;

// Strides are multiples of this many elements, and rows are filled up to one with zeros.
inline constexpr Index piece_elements = widest_load / 2;

// One axis of a tensor. Place i and tap t meet pixel first + i * stride + t * dilation.
struct Reach {
  Index size = 1, step = 0;  // its pixels, and the elements from one to the next
  Index places = 1, taps = 1;
  Index first = 0, stride = 1, dilation = 1;
  Index box = 1;  // the places that a block takes

  static Reach of_places(Index size, Index step, Index box = 1) {
    return {.size = size, .step = step, .places = size, .box = box};
  }

  static Reach of_taps(Index size, Index step) {
    return {.size = size, .step = step, .taps = size};
  }

  [[nodiscard]] Index boxes() const { return ceil_div(places, box); }
};

// Matrices of places (image, y, x) by columns (tap in y, tap in x, channel). The channels are
// adjacent, and the base is aligned.
struct Patches {
  Address base;
  Index channels;
  Reach x, y{}, image{};
  Level run{};  // of matrices, which lie along the images unless the stride is 0
  Level runs{};

  // With the boxes that leave the fewest places empty.
  [[nodiscard]] Patches boxed() const;

  [[nodiscard]] Index row_blocks() const { return image.boxes() * y.boxes() * x.boxes(); }
  [[nodiscard]] Index column_blocks() const {
    return y.taps * x.taps * ceil_div(channels, block_side);
  }
};

// Its lines are the rows of c, or the columns. The other axis is the depth.
struct BlockOperand {
  Patches patches;
  bool along_depth;  // whether the depth is its columns

  [[nodiscard]] Index line_blocks() const {
    return along_depth ? patches.row_blocks() : patches.column_blocks();
  }
  [[nodiscard]] Index steps() const {
    return along_depth ? patches.column_blocks() : patches.row_blocks();
  }
};

// Both operands' blocks must go through the depth in the same order. If b's lines are places, they
// lie along x alone.
struct BlockProduct {
  BlockOperand a, b;
  Destination c;
};

// Plain matrices: where they are, if they can be fetched from there, and else a copy in scratch.
Patches patches_of(Plan& plan, const View& matrices, Index count);

// The scratch that it takes, in elements.
Index elements_to_copy(const View& matrices, Index count);

}  // namespace kernpick::detail

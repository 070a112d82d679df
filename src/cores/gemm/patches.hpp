// The operands of the block loops, which fetch 64 lines by 128 bytes of depth at a time. Unlike a
// View, these have bounds, so an image is padded as it is fetched.
#pragma once

#include "cores/reduce.hpp"

namespace kernpick::detail::shared {
#include "gemm/patches.h"
}

namespace kernpick::detail {

inline constexpr Index block_lines = shared::BLOCK;
constexpr Index block_depth(DataType type) { return shared::ROW_BYTES / bytes_of(type); }
// Strides are multiples of this many elements, and rows are filled up to one with zeros.
constexpr Index piece_of(DataType type) { return widest_load / bytes_of(type); }

// One axis of a tensor. Place i and tap t meet pixel first + i * stride + t * dilation.
struct Reach {
  Index size = 1, step = 0;  // its pixels, and the elements from one to the next
  Index places = 1, taps = 1;
  Index first = 0, stride = 1, dilation = 1;
  Index box = 1;  // the places that a block takes

  static Reach of_places(Index size, Index step) {
    return {.size = size, .step = step, .places = size};
  }
  static Reach of_taps(Index size, Index step) {
    return {.size = size, .step = step, .taps = size};
  }
  [[nodiscard]] Index boxes() const { return ceil_div(places, box); }
};

// Matrices of places (image, y, x) by columns (tap in y, tap in x, channel). The channels are
// adjacent, and the base is aligned. Images that are a volume's planes have taps too, and then no
// stride and no `run`.
struct Patches {
  Address base;
  Index channels;
  Reach x, y{}, image{};
  Level run{};  // of matrices, which lie along the images unless the stride is 0
  Level runs{};

  [[nodiscard]] bool images_have_taps() const { return image.taps > 1 || image.first != 0; }
};

// Which way an operand's columns run. Its lines are the rows of c, or the columns.
enum class Along { depth, lines };

// Patches, cut into blocks: a box of places by a chunk of channels.
struct BlockOperand {
  Patches patches;
  Along columns;

  // With the boxes that leave the fewest places empty.
  static BlockOperand boxed(const Patches& patches, Along columns);
  static BlockOperand boxed_along_x(const Patches& patches, Along columns);
  static BlockOperand boxed_like(const BlockOperand& other, Patches patches);

  [[nodiscard]] DataType type() const { return patches.base.type; }
  [[nodiscard]] bool along_depth() const { return columns == Along::depth; }
  [[nodiscard]] Index box() const { return along_depth() ? block_lines : block_depth(type()); }
  [[nodiscard]] Index chunk() const { return along_depth() ? block_depth(type()) : block_lines; }
  [[nodiscard]] Index row_blocks() const {
    return patches.image.boxes() * patches.y.boxes() * patches.x.boxes();
  }
  [[nodiscard]] Index column_blocks() const {
    return patches.image.taps * patches.y.taps * patches.x.taps *
           ceil_div(patches.channels, chunk());
  }
  [[nodiscard]] Index line_blocks() const { return along_depth() ? row_blocks() : column_blocks(); }
  [[nodiscard]] Index steps() const { return along_depth() ? column_blocks() : row_blocks(); }
  [[nodiscard]] shared::Patches packed() const;
  [[nodiscard]] shared::Lines packed_lines() const;
};

// Both operands' blocks must go through the depth in the same order. If b's lines are places, they
// lie along x alone.
struct BlockProduct {
  BlockOperand a, b;
  Destination c;
};

// Most loops fetch pieces. Intel's 2D reads take surfaces, which start at a cache line, and whose
// rows are at least as long as one and do not overlap.
enum class Fetching { pieces, surfaces };

// Plain matrices: where they are, if they can be fetched from there, and else a copy in scratch.
Patches patches_of(Plan& plan, const View& matrices, Index count,
                   Fetching fetching = Fetching::pieces);
// The scratch that it takes, in elements.
Index elements_to_copy(const View& matrices, Index count, Fetching fetching);

// NVIDIA's TF32 units cannot transpose b, so if its columns run along its lines it must be turned.
constexpr bool must_turn_b(DataType type, Along columns) {
  return !is_narrow(type) && columns == Along::lines;
}
// The same blocks, transposed in scratch.
BlockOperand turned(Plan& plan, const BlockOperand& operand, Index count);

// A product of plain matrices at float32's accuracy, as a deeper one in TF32. Each float is a TF32
// head and a tail, and a * b = tail(a) * head(b) + head(a) * tail(b) + head(a) * head(b).
inline constexpr Index products_of_parts = 3;
BlockProduct in_heads_and_tails(Plan& plan, const BlockProduct& product);

}  // namespace kernpick::detail

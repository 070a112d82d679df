// NVIDIA's 16-bit matrix instruction as an atom. A warp loads squares of 16 lines by 16 of depth
// from a block, and one multiply adds to 16 rows by 8 columns of sums.
#include "gemm/blocks.cl"

// A square is four 8 x 8 matrices, and each lane names one row of one. They come in the order in
// which the multiply takes them: a's run through the lines first, and b's through the depth.
INLINE uint row_named_by(uint lane, int line, int depth, const bool is_a) {
  const uint matrix = lane / 8;
  line += (is_a ? matrix % 2 : matrix / 2) * 8;
  depth += (is_a ? matrix / 2 : matrix % 2) * 8;
  const bool along_depth = is_a ? A_ALONG_DEPTH : B_ALONG_DEPTH;
  return along_depth ? swizzled(line + lane % 8, depth / 8) : swizzled(depth + lane % 8, line / 8);
}

#if !STAND_IN
typedef uint4 Square;

INLINE Square load_square(local const uchar* block, int line, int depth, const bool is_a) {
  const uint row = local_address(block) + row_named_by(lane(), line, depth, is_a);
  return (is_a ? A_ALONG_DEPTH : B_ALONG_DEPTH) ? load_matrices(row)
                                                : load_transposed_matrices(row);
}

// Adds the product of a with the first or the second eight lines of b.
INLINE void multiply_atom(float sums[4], const Square a, const Square b, const int eight) {
  const float4 result =
      multiply_pairs(a, eight == 0 ? b.lo : b.hi, (float4)(sums[0], sums[1], sums[2], sums[3]));
  sums[0] = result.s0, sums[1] = result.s1, sums[2] = result.s2, sums[3] = result.s3;
}
#else
// With no exchange between lanes, a lane works out for itself what any other would have loaded.
typedef struct {
  local const uchar* block;
  int line, depth;
  bool is_a;
} Square;

INLINE Square load_square(local const uchar* block, int line, int depth, const bool is_a) {
  return (Square){block, line, depth, is_a};
}

// One of the two elements that ldmatrix gives a lane of a matrix.
INLINE float held_by(const Square square, uint lane, int matrix, int element) {
  const bool along_depth = square.is_a ? A_ALONG_DEPTH : B_ALONG_DEPTH;
  const uint first = lane / 4, second = lane % 4 * 2 + element;
  const uint row = row_named_by(8 * matrix + (along_depth ? first : second), square.line,
                                square.depth, square.is_a);
  return widened(((local const ushort*)(square.block + row))[along_depth ? second : first]);
}

static __attribute__((noinline)) float sum_in_atom(const Square a, const Square b, int eight,
                                                   uint row, uint column) {
  float sum = 0;
  for (uint k = 0; k < 16; ++k) {
    sum += held_by(a, row % 8 * 4 + k % 8 / 2, k / 8 * 2 + row / 8, k % 2) *
           held_by(b, column * 4 + k % 8 / 2, eight * 2 + k / 8, k % 2);
  }
  return sum;
}

INLINE void multiply_atom(float sums[4], const Square a, const Square b, const int eight) {
  for (int i = 0; i < 4; ++i)
    sums[i] += sum_in_atom(a, b, eight, lane() / 4 + i / 2 * 8, lane() % 4 * 2 + i % 2);
}
#endif

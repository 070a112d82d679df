// NVIDIA's 16-bit matrix instruction as an atom. A warp loads squares of 16 lines by 16 of depth
// from a block, and one multiply adds to 16 rows by 8 columns of sums.
#include "gemm/swizzle.cl"

// A square is four 8 x 8 matrices, and each lane names one row of one. They come in the order in
// which the multiply takes them: a's run through the lines first, and b's through the depth.
INLINE uint row_named_by(uint lane, int line, int depth, const bool is_a, const bool along_depth) {
  const uint matrix = lane / 8;
  line += (is_a ? matrix % 2 : matrix / 2) * 8;
  depth += (is_a ? matrix / 2 : matrix % 2) * 8;
  return along_depth ? swizzled(line + lane % 8, depth / 8) : swizzled(depth + lane % 8, line / 8);
}

#if !STAND_IN
typedef uint4 Square;

INLINE Square load_square(local const uchar* block, int line, int depth, const bool is_a,
                          const bool along_depth) {
  const uint row = local_address(block) + row_named_by(lane(), line, depth, is_a, along_depth);
  return along_depth ? load_matrices(row) : load_transposed_matrices(row);
}

// A square of a that is in registers already, with a word of each matrix. Only a stand-in needs the
// room, which has a vector for each work-item. The whole group must call it.
INLINE Square square_of(uint4 words, local uint4* room) { return words; }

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
  bool is_a, along_depth;
  local const uint4* words;  // of each lane, if the square is not in a block
} Square;

INLINE Square load_square(local const uchar* block, int line, int depth, const bool is_a,
                          const bool along_depth) {
  return (Square){block, line, depth, is_a, along_depth};
}

INLINE Square square_of(uint4 words, local uint4* room) {
  barrier(CLK_LOCAL_MEM_FENCE);
  room[get_local_id(0)] = words;
  barrier(CLK_LOCAL_MEM_FENCE);
  return (Square){.words = room + 32 * warp()};
}

// One of the two elements that ldmatrix gives a lane of a matrix.
INLINE float held_by(const Square square, uint lane, int matrix, int element) {
  if (square.words)
    return widened(((local const ushort*)(square.words + lane))[2 * matrix + element]);
  const bool along_depth = square.along_depth;
  const uint first = lane / 4, second = lane % 4 * 2 + element;
  const uint row = row_named_by(8 * matrix + (along_depth ? first : second), square.line,
                                square.depth, square.is_a, along_depth);
  return widened(((local const ushort*)(square.block + row))[along_depth ? second : first]);
}

INLINE float element_of_a(const Square a, uint row, uint k) {
  return held_by(a, row % 8 * 4 + k % 8 / 2, k / 8 * 2 + row / 8, k % 2);
}

static __attribute__((noinline)) float sum_in_atom(const Square a, const Square b, int eight,
                                                   uint row, uint column) {
  float sum = 0;
  for (uint k = 0; k < 16; ++k) {
    sum += element_of_a(a, row, k) * held_by(b, column * 4 + k % 8 / 2, eight * 2 + k / 8, k % 2);
  }
  return sum;
}

INLINE void multiply_atom(float sums[4], const Square a, const Square b, const int eight) {
  for (int i = 0; i < 4; ++i)
    sums[i] += sum_in_atom(a, b, eight, lane() / 4 + i / 2 * 8, lane() % 4 * 2 + i % 2);
}
#endif

// NVIDIA's TF32 matrix instruction as an atom: its shape, and which lane holds what. A warp holds
// blocks of 32 lines by 16 of depth, and one multiply adds to 16 rows by 8 columns of sums.
//   FULL_PRECISION  float32 accuracy, rather than TF32's
//
// For float32, each operand is split into a TF32 head and a small tail, and
//   a * b = head(a) * head(b) + (tail(a) * b + head(a) * tail(b)).
// The bracket is a thousandth of the whole, so bfloat16 is enough for it, and one instruction
// does both its products. The units truncate their sums, an error that would grow with the
// length, so they add 16 terms at a time and ordinary additions do the rest.
#include "gemm/loader.cl"
#include "gemm/ptx.cl"

#define WARP_LANES 32
#define BLOCK_LINES 32
#define BLOCK_DEPTH 16
#define ATOM_M 16
#define ATOM_N 8

// A lane's share of one multiply's sums.
typedef float4 AtomSums;

// A local tile runs the way its operand does, with rows padded against bank conflicts.
#define TILE_FLOATS(lines, along_depth) \
  ((along_depth) ? (lines) * (TILE_K + 4) : TILE_K * ((lines) + 4))

INLINE int place_in_tile(const Shape shape, int line, int depth) {
  return shape.along_depth ? line * (TILE_K + 4) + depth : depth * (shape.lines + 4) + line;
}

INLINE uint lane(void) { return (uint)get_local_id(0) % WARP_LANES; }

// The instructions deal a block's lines to 8 sets of lanes. Which lines is our choice: each set
// takes four adjacent ones, such that a lane's results are whole vectors.
INLINE int first_line_of_set(uint set) { return set / 2 * 4 + set % 2 * 16; }

INLINE int line_kept_at(const Shape shape, int place) {
  return shape.along_depth ? (place & ~31) + first_line_of_set(place & 7) + (place & 31) / 8
                           : place;
}

// Of a block of sums, a lane ends up with 4 rows of 2 vectors. These say which.
INLINE int row_in_block(int i) { return first_line_of_set(lane() / 4) + i; }
INLINE int column_in_block(int vector) { return vector * 16 + lane() % 4 * 4; }

// Two of those rows, from the four multiplies that lie side by side in the block.
INLINE void regroup(float4* upper_row, float4* lower_row, const AtomSums* four) {
  const float16 block = (float16)(four[0], four[1], four[2], four[3]);
  upper_row[0] = block.s048c;
  upper_row[1] = block.s159d;
  lower_row[0] = block.s26ae;
  lower_row[1] = block.s37bf;
}

// A lane's fragment of 32 lines by 16 of depth: [i][j] is its line j at depth 4 * i + lane % 4.
typedef struct {
  uint heads[4][4];
  uint pairs[4][4];
} Fragment;

INLINE void load_fragment(Fragment* fragment, local const float* tile, const Shape shape, int line,
                          int depth, bool is_a) {
  tile += shape.along_depth ? place_in_tile(shape, lane(), 0)
                            : place_in_tile(shape, first_line_of_set(lane() / 4), lane() % 4);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int step = place_in_tile(shape, line, depth + 4 * i);
    const float4 four = shape.along_depth ? as_float4(load_matrices(local_address(tile) + 4 * step))
                                          : *(local const float4*)(tile + step);
    const float values[4] = {four.s0, four.s1, four.s2, four.s3};
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const uint head = FULL_PRECISION ? truncate_to_tf32(values[j]) : round_to_tf32(values[j]);
      const float tail = values[j] - as_float(head);
      fragment->heads[i][j] = head;
      fragment->pairs[i][j] =
          is_a ? narrowed_pair(tail, as_float(head)) : narrowed_pair(values[j], tail);
    }
  }
}

INLINE uint4 a_operand(const uint fragment[4][4], int i, int row) {
  return (uint4)(fragment[i][row], fragment[i][row + 1], fragment[i + 1][row],
                 fragment[i + 1][row + 1]);
}
INLINE uint2 b_operand(const uint fragment[4][4], int i, int column) {
  return (uint2)(fragment[i][column], fragment[i + 1][column]);
}

// sum + the product of the block's piece `m` of a with its piece `n` of b.
INLINE AtomSums multiply_atom(AtomSums sum, const Fragment* a, int m, const Fragment* b, int n) {
  float4 partial = FULL_PRECISION ? (float4)0 : sum;
#pragma unroll
  for (int i = 0; FULL_PRECISION && i < 4; i += 2) {
    partial = multiply_pairs(a_operand(a->pairs, i, 2 * m), b_operand(b->pairs, i, n), partial);
  }
#pragma unroll
  for (int i = 0; i < 4; i += 2) {
    partial = multiply_tf32(a_operand(a->heads, i, 2 * m), b_operand(b->heads, i, n), partial);
  }
  return FULL_PRECISION ? sum + partial : partial;
}

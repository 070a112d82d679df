// The block loop on Intel's and AMD's matrix units, whichever atom came before it. A group computes
// one tile, and each of its waves four atoms across. They multiply half a step from local memory
// while the next half is on its way through registers.
//   STAGES  halves that local memory holds; with 1 it needs twice the barriers
#define HAS_ADJACENT_COLUMNS 1
#include "gemm/stage_loader.cl"
#include "gemm/wave_store.cl"

#define A_SHAPE ((Shape){TILE_M, A_ALONG_DEPTH})
#define B_SHAPE ((Shape){TILE_N, B_ALONG_DEPTH})
#define PIECES_IN_A_STAGE ((TILE_M + TILE_N) * STAGE_PIECES)

INLINE Stage stage_of_a(local uint4* stage) { return (Stage){stage, TILE_M, A_IN_ROWS}; }
INLINE Stage stage_of_b(local uint4* stage) {
  return (Stage){stage + TILE_M * STAGE_PIECES, TILE_N, false};
}

INLINE void multiply(WaveSums sums, local uint4* stage) {
#pragma unroll(STAND_IN ? 1 : STAGE_PIECES / ATOM_PIECES)
  for (int piece = 0; piece < STAGE_PIECES; piece += ATOM_PIECES) {
    OfA a[ATOMS_M];
#pragma unroll
    for (int m = 0; m < ATOMS_M; ++m)
      a[m] = read_a(((Fragment){stage_of_a(stage), first_row_slot() + m * ATOM_M, piece}));
#pragma unroll(STAND_IN ? 1 : ATOMS_N)
    for (int n = 0; n < ATOMS_N; ++n) {
      const OfB b =
          read_b(((Fragment){stage_of_b(stage), first_column_slot() + n * ATOM_N, piece}));
#pragma unroll(STAND_IN ? 1 : ATOMS_M)
      for (int m = 0; m < ATOMS_M; ++m) sums[m][n] = multiply_atom(a[m], b, sums[m][n]);
    }
  }
  end_multiplies(sums[0], ATOMS_M * ATOMS_N);
}

kernel WAVE_ATTRIBUTE GROUP_SIZE(THREADS) void gemm(const BlockProduct product, IN(a), IN(b),
                                                    RESULT_ARGUMENTS, OUT_AS(uchar, maps)) {
  local uint4 stages[STAGES][PIECES_IN_A_STAGE];
  const Share share = share_of(product, get_group_id(0));
  Loader a, b;
  start_loader(&a, A_SHAPE, product.a, share.matrix, share.row_block);
  start_loader(&b, B_SHAPE, product.b, share.matrix, share.column_block);
  aim(&a, A_SHAPE, product.a, share.begin);
  aim(&b, B_SHAPE, product.b, share.begin);
  fetch(&a, A_SHAPE, START(a), 0);
  fetch(&b, B_SHAPE, START(b), 0);

  WaveSums sums = {{0}};
#pragma unroll 1
  for (uint first = 2 * share.begin; first < 2 * share.end; first += HALVES_IN_A_TURN) {
#pragma unroll
    for (int i = 0; i < HALVES_IN_A_TURN; ++i) {
      const uint step = first / 2, later_half = (first + i) % 2;
      local uint4* stage = stages[later_half % STAGES];
      keep(&a, A_SHAPE, stage_of_a(stage));
      keep(&b, B_SHAPE, stage_of_b(stage));
      barrier(CLK_LOCAL_MEM_FENCE);
      if (later_half) {
        // The last step fetches itself again, which spares the loop a branch.
        aim(&a, A_SHAPE, product.a, min(step + 1, share.end - 1));
        aim(&b, B_SHAPE, product.b, min(step + 1, share.end - 1));
      }
      fetch(&a, A_SHAPE, START(a), !later_half);
      fetch(&b, B_SHAPE, START(b), !later_half);
      multiply(sums, stage);
      if (STAGES == 1) barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  // The last barrier came after the last read of the first stage.
  store_sums(product, share, RESULTS_OF(product, share), sums, (local Line*)stages[0]);
}

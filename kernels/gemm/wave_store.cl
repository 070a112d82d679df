// How the sums of Intel's and AMD's block loops reach memory. Each lane has one column of each of
// its wave's atoms, and stores them straight from its registers.
//   WAVE_M, WAVE_N  a wave's share of the tile
#include "gemm/block_results.cl"

#define TILE_M (BLOCKS_M * BLOCK)
#define TILE_N (BLOCKS_N * BLOCK)
#define ATOMS_M (WAVE_M / ATOM_M)
#define ATOMS_N (WAVE_N / ATOM_N)

typedef AtomSums WaveSums[ATOMS_M][ATOMS_N];

// The main loop says which line of the tile each row and column of its atoms, or slot, stands for.
// With HAS_ADJACENT_COLUMNS it promises that a lane has four in a row.
INLINE uint line_in_slot(uint slot);

INLINE uint first_row_slot(void) { return wave() / (TILE_N / WAVE_N) * WAVE_M; }
INLINE uint first_column_slot(void) { return wave() % (TILE_N / WAVE_N) * WAVE_N; }

// Of a row or a column. The offset is negative if it is padding.
typedef struct {
  int offset;
  float bias;
} Line;

INLINE Line row_in_slot(const BlockProduct product, const Share share, const Results to,
                        uint slot) {
  const uint row = row_in_c(product, share, line_in_slot(slot));
  const int offset = offset_of_row(product, row);
  return (Line){offset, offset < 0 ? 0 : bias_at(product, to, product.epilogue.bias_per_row, row)};
}

INLINE Line column_in_slot(const BlockProduct product, const Share share, const Results to,
                           uint slot) {
  const uint line = line_in_slot(slot);
  const Columns block =
      columns_of(product.columns, share.column_block + line / BLOCK, product.c.columns.size);
  if ((int)(line % BLOCK) >= block.count) return (Line){-1, 0};
  const uint column = block.first + line % BLOCK;
  return (Line){locate(product.c.columns, column),
                bias_at(product, to, product.epilogue.bias_per_column, column)};
}

INLINE void put_four(const BlockProduct product, const Results to, int offset, float4 sums) {
  global void* at = ELEMENT_AT(product.c_is_narrow, to.c, offset);
  sums = RECTIFY(product.epilogue, sums);
  if (product.epilogue.accumulate) sums += load_aligned4(product.c_is_narrow, at);
  store_aligned4(product.c_is_narrow, at, sums);
}

// Of the atom in row m of the wave, where `bit` is 1 << m. Given m itself, a compiler would index
// the sums, and so move them out of registers.
INLINE float sum_at(WaveSums sums, uint bit, const int n, const int index) {
  float sum = sums[0][n][index];
#pragma unroll
  for (int m = 1; m < ATOMS_M; ++m) sum = bit & 1 << m ? sums[m][n][index] : sum;
  return sum;
}

INLINE void store_row(const BlockProduct product, const Results to, const Line row,
                      const Line columns[ATOMS_N], WaveSums sums, uint bit, const int index) {
  if (row.offset < 0) return;
  float results[ATOMS_N];
#pragma unroll
  for (int n = 0; n < ATOMS_N; ++n)
    results[n] = sum_at(sums, bit, n, index) + row.bias + columns[n].bias;
#if HAS_ADJACENT_COLUMNS
  if (product.c_has_vectors) {
    if (columns[0].offset >= 0)
      put_four(product, to, row.offset + columns[0].offset,
               (float4)(results[0], results[1], results[2], results[3]));
    return;
  }
#endif
#pragma unroll
  for (int n = 0; n < ATOMS_N; ++n) {
    if (columns[n].offset >= 0) put_sum(product, to, row.offset + columns[n].offset, results[n]);
  }
}

// The group first works out each row once, in `rows`, which has room for TILE_M.
INLINE void store_sums(const BlockProduct product, const Share share, const Results to,
                       WaveSums sums, local Line* rows) {
#pragma unroll 1
  for (uint slot = get_local_id(0); slot < TILE_M; slot += THREADS)
    rows[slot] = row_in_slot(product, share, to, slot);
  barrier(CLK_LOCAL_MEM_FENCE);
  Line columns[ATOMS_N];
#pragma unroll
  for (int n = 0; n < ATOMS_N; ++n)
    columns[n] =
        column_in_slot(product, share, to, first_column_slot() + n * ATOM_N + lane() % ATOM_N);

    // The outer loop stays rolled, which keeps the build short.
#pragma unroll 1
  for (uint bit = 1, first = first_row_slot(); bit < 1 << ATOMS_M; bit *= 2, first += ATOM_M) {
#pragma unroll(STAND_IN ? 1 : ATOM_SUMS)
    for (int i = 0; i < ATOM_SUMS; ++i)
      store_row(product, to, rows[first + row_of_sum(i)], columns, sums, bit, i);
  }
}

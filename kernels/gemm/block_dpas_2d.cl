// The block loop on Intel's matrix units, for plain matrices, of which a runs along its depth. Each
// sub-group reads its own operands, and the group shares them through the cache, into which it
// prefetches them together.
#define HAS_ADJACENT_COLUMNS 0
#include "gemm/intel_2d_reads.cl"
#include "gemm/wave_store.cl"

#define STEPS_AHEAD 2
#define WAVES (THREADS / WAVE)

INLINE uint line_in_slot(uint slot) { return slot; }

// An operand from the share's first row on, since a surface has at most 2^24 of them.
typedef struct {
  Surface surface;
  int first_column;
  bool along_depth;
} Operand;

// The host has made rows of at least 64 bytes, which start at multiples of 16.
INLINE Operand operand_of(const Patches patches, global const Element* tensor, const Share share,
                          uint block, const bool along_depth) {
  Corner corner = corner_in(patches, share.matrix, along_depth ? block : share.begin,
                            along_depth ? share.begin : block, BLOCK);
  const int first_column = corner.channel, width = max(2 * (patches.channels + 7 & -8), 64);
  corner.channel = 0;
  return (Operand){{(global void*)(tensor + offset_of_corner(patches, corner)), width,
                    min(patches.x.size - corner.x, 1 << 24), max(2 * patches.x.step, width)},
                   first_column,
                   along_depth};
}

INLINE int2 place_of(const Operand operand, int line, int depth) {
  return operand.along_depth ? (int2)(operand.first_column + depth, line)
                             : (int2)(operand.first_column + line, depth);
}

// A step of the tile is prefetched in squares of 32. Each sub-group takes one line of them: both of
// its squares, or one if there are enough sub-groups.
#define LINES_OF_SQUARES ((TILE_M + TILE_N) / 32)
#define OWN_SQUARES (WAVES >= 2 * LINES_OF_SQUARES ? 1 : 2)

typedef struct {
  Surface surface;
  int2 at, deeper;
} Square;

INLINE Square first_own_square(const Operand a, const Operand b) {
  const uint line = wave() % LINES_OF_SQUARES * 32;
  const int depth = OWN_SQUARES == 1 ? wave() / LINES_OF_SQUARES % 2 * 32 : 0;
  const Operand operand = line < TILE_M ? a : b;
  return (Square){operand.surface, place_of(operand, line < TILE_M ? line : line - TILE_M, depth),
                  operand.along_depth ? (int2)(32, 0) : (int2)(0, 32)};
}

INLINE void prefetch_step(Square* square) {
#pragma unroll
  for (int i = 0; i < OWN_SQUARES; ++i) {
    prefetch_square(square->surface, square->at);
    square->at += square->deeper * (2 / OWN_SQUARES);
  }
}

// Over a depth of 32.
INLINE void multiply(WaveSums sums, const Operand a, const Operand b, int depth) {
  OfA rows[WAVE_M / 32][2][4];
#pragma unroll
  for (int i = 0; i < WAVE_M / 32; ++i)
    read_32_rows(rows[i], a.surface, place_of(a, first_row_slot() + 32 * i, depth));
#pragma unroll(STAND_IN ? 1 : ATOMS_N)
  for (int pair = 0; pair < ATOMS_N; ++pair) {
    const int k = pair / (ATOMS_N / 2), n = pair % (ATOMS_N / 2) * 2;
    const int2 at = place_of(b, first_column_slot() + n * ATOM_N, depth + 16 * k);
    OfB columns[2];
    if (B_ALONG_DEPTH) {
      read_transposed(&columns[0], b.surface, at);
      read_transposed(&columns[1], b.surface, at + (int2)(0, ATOM_N));
    } else {
      read_in_pairs(columns, b.surface, at);
    }
#pragma unroll(STAND_IN ? 1 : 2 * ATOMS_M)
    for (int i = 0; i < 2 * ATOMS_M; ++i) {
      const int m = i % ATOMS_M, j = i / ATOMS_M;
      sums[m][n + j] = multiply_atom(rows[m / 4][k][m % 4], columns[j], sums[m][n + j]);
    }
  }
}

kernel WAVE_ATTRIBUTE GROUP_SIZE(THREADS) void gemm(const BlockProduct product, IN(a), IN(b),
                                                    RESULT_ARGUMENTS, OUT_AS(uchar, maps)) {
  local Line rows[TILE_M];
  const Share share = share_of(product, get_group_id(0));
  const Operand a = operand_of(product.a, START(a), share, share.row_block, A_ALONG_DEPTH);
  const Operand b = operand_of(product.b, START(b), share, share.column_block, B_ALONG_DEPTH);
  Square square = first_own_square(a, b);
#pragma unroll
  for (int step = 0; step < STEPS_AHEAD; ++step) prefetch_step(&square);

  WaveSums sums = {{0}};
#pragma unroll 1
  for (int depth = 0; depth < (share.end - share.begin) * DEPTH; depth += DEPTH) {
    prefetch_step(&square);
    multiply(sums, a, b, depth);
    multiply(sums, a, b, depth + DEPTH / 2);
  }
  store_sums(product, share, RESULTS_OF(product, share), sums, rows);
}

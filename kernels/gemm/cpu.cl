// The matrix core's CPU main loop. A group is one work-item, and computes one block of c. For each
// slice of the depth it packs a narrow panel of b, which stays in the first-level cache, and runs
// a register tile down the block. Elements of a are broadcast from where they lie, or from a
// widened copy if they have 16 bits.
//   WIDTH            floats in a native vector
//   ITEM_M, VECTORS  the register tile: rows, and vectors in each
//   BLOCK_K          the depth of a slice
//   IN_PAIRS         whether it multiplies pairs of bfloat16
//   LARGEST_BLOCK, LONGEST_SIDE, MOST_ROWS  bound the block, whose size is an argument
#include "gemm/product.cl"
#include "lib/transpose8.cl"

#define ITEM_N (VECTORS * WIDTH)
#define WIDENED_ROW (BLOCK_K + 16)  // so that rows lie in different sets of the cache
#define ALIGNED __attribute__((aligned(64)))
typedef PASTE(float, WIDTH) Vector;

#if IN_PAIRS
#include "gemm/atom_avx512_bf16.cl"
#else
INLINE Vector multiply_atom(Vector sums, Vector a, Vector b) { return sums + a * b; }
INLINE void pair_rows(float* panel, int depth) {}
INLINE void keep_sixteen(float* row, int k, float16 values) { *(float16*)(row + k) = values; }
#endif

// Offsets of `count` indices from `first`. Those at `end` or beyond repeat the last before it.
INLINE void tabulate(int* offsets, const Axis axis, uint first, int count, uint end) {
  for (int i = 0; i < count; ++i) offsets[i] = locate(axis, min(first + i, end - 1));
}

INLINE bool are_adjacent(const int* offsets) {
  return all(vload8(0, offsets) == offsets[0] + (int8)(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE float8 gather8(global const Element* from, const int* at) {
  return (float8)(load(from + at[0]), load(from + at[1]), load(from + at[2]), load(from + at[3]),
                  load(from + at[4]), load(from + at[5]), load(from + at[6]), load(from + at[7]));
}

// Packs eight lines as columns of a panel, whichever way they run in memory. `depth` is a multiple
// of 8.
INLINE void pack_eight(float* panel, const int leading_dim, global const Element* b,
                       const int* lines, const int* depths, int depth) {
  if (are_adjacent(lines)) {
    b += lines[0];
    for (int k = 0; k < depth; ++k) *(float8*)(panel + k * leading_dim) = LOAD(8, b + depths[k]);
    return;
  }
  for (int k = 0; k < depth; k += 8) {
    float8 block[8];
    if (are_adjacent(depths + k)) {
#pragma unroll
      for (int i = 0; i < 8; ++i) block[i] = LOAD(8, b + depths[k] + lines[i]);
      transpose8(block);
#pragma unroll
      for (int i = 0; i < 8; ++i) *(float8*)(panel + (k + i) * leading_dim) = block[i];
    } else {
      for (int i = k; i < k + 8; ++i)
        *(float8*)(panel + i * leading_dim) = gather8(b + depths[i], lines);
    }
  }
}

// Copies a slice of a's rows, as the atom takes them.
INLINE void widen(float* copy, global const Element* a, const int* rows, int height,
                  const int* depths, int depth) {
  bool is_one_run = depth % 16 == 0;
  for (int k = 0; k < depth; ++k) is_one_run &= depths[k] == depths[0] + k;
  for (int i = 0; is_one_run && i < height; ++i) {
    for (int k = 0; k < depth; k += 16)
      keep_sixteen(copy + i * WIDENED_ROW, k, LOAD(16, a + rows[i] + depths[0] + k));
  }
  for (int top = 0; !is_one_run && top < height; top += 8) {
    for (int k = 0; k < depth; k += 8)
      pack_eight(copy + top * WIDENED_ROW + k, WIDENED_ROW, a, depths + k, rows + top, 8);
    for (float* row = copy + top * WIDENED_ROW; IN_PAIRS && row < copy + (top + 8) * WIDENED_ROW;
         row += WIDENED_ROW) {
      row[depth] = 0;
      for (int k = 0; k < depth; k += 16) keep_sixteen(row, k, *(float16*)(row + k));
    }
  }
}

// Each slice is summed apart and then added, which keeps long sums accurate.
INLINE void multiply(float* sums, int leading_dim, bool first_slice, global const Element* a,
                     const int* rows, const int* depths, int depth, const float* panel,
                     const float* widened_a) {
  global const Element* lines[ITEM_M];
  Vector tile[ITEM_M][VECTORS] = {{0}};
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) lines[i] = a + rows[i];
#pragma unroll 4
  for (int k = 0; k < depth; ++k) {
    const long at = depths[k];
    const Vector* columns = (const Vector*)(panel + k * ITEM_N);
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
      for (int j = 0; j < VECTORS; ++j)
        tile[i][j] = multiply_atom(
            tile[i][j], HAS_NARROW ? widened_a[i * WIDENED_ROW + k] : load(lines[i] + at),
            columns[j]);
    }
  }
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    Vector* to = (Vector*)(sums + i * leading_dim);
#pragma unroll
    for (int j = 0; j < VECTORS; ++j) to[j] = first_slice ? tile[i][j] : to[j] + tile[i][j];
  }
}

// The block's sums, and where they go.
typedef struct {
  float* sums;
  int leading_dim, height, width;
  const int *rows, *columns;
} Block;

INLINE void add_bias(const Block block, const Share share, const Epilogue epilogue,
                     global const Weight* bias) {
  for (int i = 0; i < block.height; ++i) {
    float* row = block.sums + i * block.leading_dim;
    const float of_row = row_bias(epilogue, bias, share.matrix, share.row + i);
    for (int j = 0; j < block.width; j += 8) *(float8*)(row + j) += of_row;
    for (int j = 0; epilogue.bias_per_column && j < block.width; ++j)
      row[j] += column_bias(epilogue, bias, share.matrix, share.column + j);
  }
}

// Stores up to 8 x 8 sums from (top, left), whichever way they run in c.
INLINE void store_square(const Block block, int top, int left, global Result* c,
                         const Epilogue epilogue) {
  const float* from = block.sums + top * block.leading_dim + left;
  const int* rows = block.rows + top;
  const int* columns = block.columns + left;
  const int height = min(8, block.height - top);
  const int width = min(8, block.width - left);
  if (width == 8 && are_adjacent(columns)) {
    for (int i = 0; i < height; ++i) {
      store_results8(epilogue, c + rows[i] + columns[0],
                     *(const float8*)(from + i * block.leading_dim));
    }
  } else if (height == 8 && width == 8 && are_adjacent(rows)) {
    float8 square[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) square[i] = *(const float8*)(from + i * block.leading_dim);
    transpose8(square);
#pragma unroll
    for (int j = 0; j < 8; ++j) store_results8(epilogue, c + rows[0] + columns[j], square[j]);
  } else {
    for (int i = 0; i < height; ++i) {
      for (int j = 0; j < width; ++j) {
        store_result(epilogue, c + rows[i] + columns[j], from[i * block.leading_dim + j]);
      }
    }
  }
}

// Takes the squares in the order in which they lie in c.
INLINE void store_block(const Block block, global Result* c, const Epilogue epilogue) {
  const bool along_rows = block.width == 1 || block.columns[1] == block.columns[0] + 1;
  for (int outer = 0; outer < (along_rows ? block.height : block.width); outer += 8) {
    for (int inner = 0; inner < (along_rows ? block.width : block.height); inner += 8) {
      store_square(block, along_rows ? outer : inner, along_rows ? inner : outer, c, epilogue);
    }
  }
}

kernel GROUP_SIZE(1) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                               IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  float sums[LARGEST_BLOCK] ALIGNED;
  float panel[BLOCK_K * ITEM_N] ALIGNED;
  float widened_a[HAS_NARROW ? MOST_ROWS * WIDENED_ROW : 1] ALIGNED;
  int rows[LONGEST_SIDE], columns[LONGEST_SIDE], a_depths[BLOCK_K], b_depths[BLOCK_K];

  const Share share = share_of(product, get_group_id(0));
  const int m = product.c.rows.size;
  const int n = product.c.columns.size;
  const Block block = {sums,
                       product.tile_n,
                       min(product.tile_m, m - share.row),
                       min(product.tile_n, n - share.column),
                       rows,
                       columns};
  global const Element* a = START(a) + matrix_at(product.a, share.matrix);
  global const Element* b = START(b) + matrix_at(product.b, share.matrix);
  tabulate(rows, product.a.rows, share.row, (product.tile_m + 7) & ~7, m);
  tabulate(columns, product.b.rows, share.column, product.tile_n, n);

  for (uint first = share.begin; first < share.end; first += BLOCK_K) {
    const int depth = min((uint)BLOCK_K, share.end - first);
    const int packed_depth = (depth + 7) & ~7;
    tabulate(a_depths, product.a.columns, first, packed_depth, share.end);
    tabulate(b_depths, product.b.columns, first, packed_depth, share.end);
    if (HAS_NARROW)
      widen(widened_a, a, rows, min(block.height + ITEM_M - 1, product.tile_m), a_depths, depth);
    for (int left = 0; left < block.width; left += ITEM_N) {
      for (int j = 0; j < ITEM_N; j += 8) {
        pack_eight(panel + j, ITEM_N, b, columns + left + j, b_depths, packed_depth);
      }
      pair_rows(panel, depth);
      for (int top = 0; top < block.height; top += ITEM_M) {
        multiply(sums + top * block.leading_dim + left, block.leading_dim, first == share.begin, a,
                 rows + top, a_depths, IN_PAIRS ? (depth + 1) / 2 : depth, panel,
                 widened_a + (HAS_NARROW ? top * WIDENED_ROW : 0));
      }
    }
  }

  if (bias_buffer) add_bias(block, share, product.epilogue, START(bias));
  tabulate(rows, product.c.rows, share.row, block.height, m);
  tabulate(columns, product.c.columns, share.column, block.width, n);
  store_block(block, START(c) + matrix_at(product.c, share.result), product.epilogue);
}

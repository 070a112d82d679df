// The matrix core's CPU main loop for products in which packing would cost more than it saves. A
// work-item computes a run of register tiles, straight from memory. Each axis must have one stride.
//   WIDTH           floats in a vector
//   ALONG_DEPTH     vectors run along the depth of both operands; or else down a's columns
//   ITEM_M, ITEM_N  the tile, in vectors
#include "gemm/product.cl"

typedef PASTE(float, WIDTH) Vector;

// The first `count` floats, and zeros.
INLINE Vector load_some(global const Element* from, int count) {
  if (count >= WIDTH) return LOAD(WIDTH, from);
  float floats[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) floats[i] = i < count ? load(from + i) : 0;
  return PASTE(vload, WIDTH)(0, floats);
}

typedef struct {
  global const Element *a[ITEM_M], *b[ITEM_N];
} Lines;

// `count` is how many floats of each vector exist.
INLINE void add_depth(Vector tile[ITEM_M][ITEM_N], const Lines* lines, long at_a, long at_b,
                      int count) {
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
    const Vector right =
        ALONG_DEPTH ? load_some(lines->b[j] + at_b, count) : load(lines->b[j] + at_b);
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) tile[i][j] += load_some(lines->a[i] + at_a, count) * right;
  }
}

// Down the columns, the last vector overlaps the one before it.
INLINE int row_of(const Product product, const Share share, int i) {
  const int rows = ALONG_DEPTH ? 1 : WIDTH;
  return max(min(share.row + i * rows, product.c.rows.size - rows), 0);
}

INLINE void multiply(Vector tile[ITEM_M][ITEM_N], const Product product, const Share share,
                     global const Element* a, global const Element* b) {
  Lines lines;
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i)
    lines.a[i] = a + row_of(product, share, i) * product.a.rows.steps[0];
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j)
    lines.b[j] = b + min(share.column + j, product.b.rows.size - 1) * product.b.rows.steps[0];

  long k = share.begin;
  if (ALONG_DEPTH) {
    for (; k + WIDTH <= share.end; k += WIDTH) add_depth(tile, &lines, k, k, WIDTH);
    if (k < share.end) add_depth(tile, &lines, k, k, share.end - k);
    return;
  }
  const long a_step = product.a.columns.steps[0], b_step = product.b.columns.steps[0];
  const int rows = product.c.rows.size;
  for (; rows >= WIDTH && k < share.end; ++k)
    add_depth(tile, &lines, k * a_step, k * b_step, WIDTH);
  for (; k < share.end; ++k) add_depth(tile, &lines, k * a_step, k * b_step, rows);
}

INLINE void store_vector(const Product product, const Share share, int i, int j, Vector sums,
                         global Result* c, global const Weight* bias) {
  float floats[WIDTH];
  PASTE(vstore, WIDTH)(sums, 0, floats);
  if (ALONG_DEPTH) {
#pragma unroll
    for (int reach = WIDTH / 2; reach > 0; reach /= 2) {
#pragma unroll
      for (int lane = 0; lane < reach; ++lane) floats[lane] += floats[lane + reach];
    }
    store_sum(product, share, share.row + i, share.column + j, floats[0], c, bias);
    return;
  }
  const int row = row_of(product, share, i);
  for (int lane = share.row + i * WIDTH - row; lane < WIDTH; ++lane)
    store_sum(product, share, row + lane, share.column + j, floats[lane], c, bias);
}

kernel GROUP_SIZE(1) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                               IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  const uint first = get_group_id(0) * product.shares_per_group.value;
  for (uint index = first; index < min(first + product.shares_per_group.value, product.shares);
       ++index) {
    const Share share = share_of(product, index);
    Vector tile[ITEM_M][ITEM_N] = {{0}};
    multiply(tile, product, share, START(a) + matrix_at(product.a, share.matrix),
             START(b) + matrix_at(product.b, share.matrix));
    Vector sums[ITEM_M * ITEM_N];  // a copy to index, so that the tile itself stays in registers
#pragma unroll
    for (int i = 0; i < ITEM_M * ITEM_N; ++i) sums[i] = tile[i % ITEM_M][i / ITEM_M];
#pragma unroll 1
    for (int i = 0; i < ITEM_M * ITEM_N; ++i)
      store_vector(product, share, i % ITEM_M, i / ITEM_M, sums[i], START(c), OPTIONAL(bias));
  }
}

// The matrix core's portable GPU main loop. A group computes one tile of c. It multiplies one pair
// of operand tiles from local memory while the next pair is on its way through registers.
//   TILE_M, TILE_N  the group's tile of c
//   TILE_K          the depth of one step
//   ITEM_M, ITEM_N  one work-item's results, multiples of 4
#include "gemm/loader.cl"
#include "gemm/tile_store.cl"

// Local tiles are [depth][line], with rows padded against bank conflicts.
#define LEADING_DIM(lines) ((lines) + 4)

INLINE int line_kept_at(const Shape shape, int place) { return place; }

// A work-item's vectors are spread over the tile, so that neighbours read neighbouring vectors.
INLINE int row_of_item(int i) {
  return (uint)get_local_id(0) / (TILE_N / ITEM_N) * 4 + i / 4 * (TILE_M * 4 / ITEM_M) + i % 4;
}
INLINE int column_of_item(int vector) {
  return (uint)get_local_id(0) % (TILE_N / ITEM_N) * 4 + vector * (TILE_N / VECTORS);
}

INLINE float4 load_floats(global const Element* from, const Loader* loader, const Shape shape,
                          int i, uint depth, uint end) {
  if (shape.width == 1) return depth < end ? load(from) : 0;
  if (loader->whole) return depth < end ? LOAD_ALIGNED(4, from) : 0;
  const int count = floats_left(loader, shape, i, depth, end);
  return (float4)(count > 0 ? load(from) : 0, count > 1 ? load(from + 1) : 0,
                  count > 2 ? load(from + 2) : 0, count > 3 ? load(from + 3) : 0);
}

INLINE void fetch(float4 fetched[MOST_LOADS], const Loader* loader, const Shape shape,
                  const Axis depths, uint first, uint end) {
#pragma unroll
  for (int d = 0; d < depth_count(shape); ++d) {
    const uint depth = first + depth_at(shape, d);
    const int offset = locate(depths, depth);
#pragma unroll
    for (int i = 0; i < line_count(shape); ++i) {
      fetched[d * line_count(shape) + i] = load_floats(
          loader->base + (offset + loader->line_offsets[i]), loader, shape, i, depth, end);
    }
  }
}

INLINE void keep(local float* tile, const float4 fetched[MOST_LOADS], const Shape shape) {
  const int leading_dim = LEADING_DIM(shape.lines);
#pragma unroll
  for (int d = 0; d < depth_count(shape); ++d) {
#pragma unroll
    for (int i = 0; i < line_count(shape); ++i) {
      const float4 value = fetched[d * line_count(shape) + i];
      local float* to = tile + depth_at(shape, d) * leading_dim + line_at(shape, i);
      if (line_width(shape) == 4) {
        *(local float4*)to = value;
        continue;
      }
      to[0] = value.s0;
      if (depth_width(shape) == 1) continue;
      to[leading_dim] = value.s1;
      to[2 * leading_dim] = value.s2;
      to[3 * leading_dim] = value.s3;
    }
  }
}

INLINE void multiply(float4 sums[ITEM_M][VECTORS], local const float* a, local const float* b) {
#pragma unroll
  for (int k = 0; k < TILE_K; ++k) {
    float4 columns[VECTORS];
#pragma unroll
    for (int vector = 0; vector < VECTORS; ++vector) {
      columns[vector] =
          *(local const float4*)(b + k * LEADING_DIM(TILE_N) + column_of_item(vector));
    }
#pragma unroll
    for (int i = 0; i < ITEM_M; i += 4) {
      const float4 rows = *(local const float4*)(a + k * LEADING_DIM(TILE_M) + row_of_item(i));
#pragma unroll
      for (int vector = 0; vector < VECTORS; ++vector) {
        sums[i + 0][vector] += rows.s0 * columns[vector];
        sums[i + 1][vector] += rows.s1 * columns[vector];
        sums[i + 2][vector] += rows.s2 * columns[vector];
        sums[i + 3][vector] += rows.s3 * columns[vector];
      }
    }
  }
}

kernel GROUP_SIZE(THREADS) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                                     IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  local float a_tiles[2][TILE_K * LEADING_DIM(TILE_M)] __attribute__((aligned(16)));
  local float b_tiles[2][TILE_K * LEADING_DIM(TILE_N)] __attribute__((aligned(16)));
  const Share share = share_of(product, get_group_id(0));
  const bool with_row_sum = sums_a_row(share, row_sums_buffer);
  Loader a, b;
  start_loader(&a, A_SHAPE, product.a, product.a_has_vectors, START(a), share.matrix, share.row);
  start_loader(&b, B_SHAPE, product.b, product.b_has_vectors, START(b), share.matrix, share.column);

  float4 sums[ITEM_M][VECTORS] = {{0}};
  float row_sum = 0;
  float4 next_a[MOST_LOADS], next_b[MOST_LOADS];
  fetch(next_a, &a, A_SHAPE, product.a.columns, share.begin, share.end);
  fetch(next_b, &b, B_SHAPE, product.b.columns, share.begin, share.end);
  int stage = 0;
  for (uint depth = share.begin; depth < share.end; depth += TILE_K, stage ^= 1) {
    keep(a_tiles[stage], next_a, A_SHAPE);
    keep(b_tiles[stage], next_b, B_SHAPE);
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch(next_a, &a, A_SHAPE, product.a.columns, depth + TILE_K, share.end);
    fetch(next_b, &b, B_SHAPE, product.b.columns, depth + TILE_K, share.end);
    multiply(sums, a_tiles[stage], b_tiles[stage]);
    if (with_row_sum) {
      for (int k = 0; k < TILE_K; ++k)
        row_sum += a_tiles[stage][k * LEADING_DIM(TILE_M) + get_local_id(0)];
    }
  }

  store_tile(product, share, sums, START(c), OPTIONAL(bias),
             stores_whole_vectors(product, START(c)));
  if (with_row_sum) store_row_sum(product, share, row_sum, START(row_sums));
}

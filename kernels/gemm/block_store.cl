// How the sums of NVIDIA's block loops reach memory. A warp holds strips of 16 rows by 64 columns.
// Of each 8 columns, lane l has rows l / 4 and l / 4 + 8, at columns 2 * (l % 4) and the next. It
// passes them through local memory, so that its lanes store adjacent elements.
//   STRIPS  of a warp
#include "gemm/block_results.cl"
#include "gemm/blocks.cl"

#define STRIP_ROWS 16
#define SUMS_IN_A_STRIP 32
#define STAGED_COLUMNS 32
// A row's sums are followed by its offset in c and its bias.
#define STAGED_ROW (STAGED_COLUMNS + 8)
#define STAGING_BYTES (STRIP_ROWS * STAGED_ROW * 4)

// The main loop says where in the tile each strip lies.
INLINE uint row_of_strip(int strip);
INLINE uint column_block_of_strip(int strip);

// So that neither the writes nor the reads meet in a bank.
INLINE int staged_at(int row, int column) { return row * STAGED_ROW + (column ^ row % 2 * 4); }

INLINE Columns columns_of_strip(const BlockProduct product, const Share share, int strip) {
  return columns_of(product.columns, share.column_block + column_block_of_strip(strip),
                    product.c.columns.size);
}

INLINE void put_eight(const Epilogue epilogue, bool narrow, global void* at, float8 sums) {
  if (epilogue.negative_slope != 1) sums = RECTIFY(epilogue, sums);
  if (narrow) {
    store_aligned8(true, at, epilogue.accumulate ? load_aligned8(true, at) + sums : sums);
    return;
  }
  PUT_ALIGNED(4, (global Wide*)at, sums.lo, epilogue.accumulate);
  PUT_ALIGNED(4, (global Wide*)at + 4, sums.hi, epilogue.accumulate);
}

// A lane takes eight columns of two rows.
INLINE void store_vectors(const BlockProduct product, const Results to, local const float* staging,
                          int first_column) {
  const int column = lane() % 4 * 8;
  float of_columns[8] = {0};
  if (to.bias) {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      of_columns[i] = bias_at(product, to, product.epilogue.bias_per_column, first_column + i);
  }
  const int offset = locate(product.c.columns, first_column);
#pragma unroll
  for (int row = 0; row < STRIP_ROWS; row += 8) {
    const int own = row + lane() / 4;
    const float2 of_row = *(local const float2*)(staging + own * STAGED_ROW + STAGED_COLUMNS);
    float8 sums = (float8)(*(local const float4*)(staging + staged_at(own, column)),
                           *(local const float4*)(staging + staged_at(own, column + 4)));
    if (to.bias) sums += vload8(0, of_columns) + of_row.y;
    if (as_int(of_row.x) < 0) continue;
    put_eight(product.epilogue, product.c_is_narrow,
              ELEMENT_AT(product.c_is_narrow, to.c, as_int(of_row.x) + offset), sums);
  }
}

// A lane takes one column of every row.
INLINE void store_singly(const BlockProduct product, const Results to, local const float* staging,
                         int column) {
  const float of_column = bias_at(product, to, product.epilogue.bias_per_column, column);
  const int offset = locate(product.c.columns, column);
#pragma unroll 4
  for (int row = 0; row < STRIP_ROWS; ++row) {
    const float2 of_row = *(local const float2*)(staging + row * STAGED_ROW + STAGED_COLUMNS);
    const float sum = staging[staged_at(row, lane())] + of_column + of_row.y;
    if (as_int(of_row.x) < 0) continue;
    put_sum(product, to, as_int(of_row.x) + offset, sum);
  }
}

// Where c runs down its columns, a lane takes one row of every other column.
INLINE void store_down(const BlockProduct product, const Results to, local const float* staging,
                       int first_column, int columns) {
  const int row = lane() % STRIP_ROWS;
  const float2 of_row = *(local const float2*)(staging + row * STAGED_ROW + STAGED_COLUMNS);
  if (as_int(of_row.x) < 0) return;
#pragma unroll 2
  for (int i = lane() / STRIP_ROWS; i < min(columns, STAGED_COLUMNS); i += 2) {
    const int column = first_column + i;
    const float sum = staging[staged_at(row, i)] + of_row.y +
                      bias_at(product, to, product.epilogue.bias_per_column, column);
    put_sum(product, to, as_int(of_row.x) + locate(product.c.columns, column), sum);
  }
}

INLINE void stage_sums(local float* staging, const float* sums) {
#pragma unroll
  for (int i = 0; i < SUMS_IN_A_STRIP / 2; i += 2) {
    const int at = staged_at(lane() / 4 + i % 4 * 4, i / 4 * 8 + lane() % 4 * 2);
    *(local float2*)(staging + at) = (float2)(sums[i], sums[i + 1]);
  }
}

INLINE void stage_rows(local float* staging, const BlockProduct product, const Share share,
                       const Results to, uint first_row) {
  const uint row = row_in_c(product, share, first_row + lane() % STRIP_ROWS);
  const int offset = offset_of_row(product, row);
  const float2 of_row = {as_float(offset),
                         offset < 0 ? 0 : bias_at(product, to, product.epilogue.bias_per_row, row)};
  if (lane() < STRIP_ROWS)
    *(local float2*)(staging + lane() * STAGED_ROW + STAGED_COLUMNS) = of_row;
}

// Half a strip at a time. The loop stays rolled, which keeps the build short.
INLINE void store_through_epilogue(const BlockProduct product, const Share share, const Results to,
                                   const float sums[STRIPS * SUMS_IN_A_STRIP],
                                   local float* staging) {
#pragma unroll 1
  for (uint part = 0, bit = 1; part < 2 * STRIPS; ++part, bit *= 2) {
    // Given `each == part`, a compiler would index the sums, and so move them out of registers.
#pragma unroll
    for (int each = 0; each < 2 * STRIPS; ++each) {
      if (bit & 1 << each) stage_sums(staging, sums + each * SUMS_IN_A_STRIP / 2);
    }
    if (part == 0 || row_of_strip(part / 2) != row_of_strip((part - 1) / 2))
      stage_rows(staging, product, share, to, row_of_strip(part / 2));
    await_warp();
    const int left = part % 2 * STAGED_COLUMNS;
    const int line = left + (product.c_has_vectors ? lane() % 4 * 8 : lane());
    const Columns columns = columns_of_strip(product, share, part / 2);
    if (product.c_runs_down) {
      store_down(product, to, staging, columns.first + left, columns.count - left);
    } else if (line < columns.count) {
      product.c_has_vectors ? store_vectors(product, to, staging, columns.first + line)
                            : store_singly(product, to, staging, columns.first + line);
    }
    await_warp();
  }
}

INLINE bool starts_new_rows(int strip) {
  return strip == 0 || row_of_strip(strip) != row_of_strip(strip - 1);
}

INLINE int offset_of_line(const BlockProduct product, const Share share, int strip, uint line) {
  return offset_of_row(product, row_in_c(product, share, row_of_strip(strip) + line));
}

// Floats go straight from the lanes, four of which fill a sector of memory.
INLINE void store_wide_strips(const BlockProduct product, const Share share, global Wide* c,
                              const float* sums) {
  int offsets[2];
#pragma unroll
  for (int strip = 0; strip < STRIPS; ++strip, sums += SUMS_IN_A_STRIP) {
#pragma unroll
    for (int i = 0; starts_new_rows(strip) && i < 2; ++i)
      offsets[i] = offset_of_line(product, share, strip, lane() / 4 + 8 * i);
    const Columns columns = columns_of_strip(product, share, strip);
#pragma unroll
    for (int i = 0; i < SUMS_IN_A_STRIP; i += 2) {
      const int offset = offsets[i / 2 % 2];
      if (offset >= 0 && i / 4 * 8 < columns.count)
        *(global float2*)(c + columns.first + offset + lane() % 4 * 2 + i / 4 * 8) =
            (float2)(sums[i], sums[i + 1]);
    }
  }
}

#if HAS_NARROW
// Narrow results are rounded first, which halves what passes through local memory. Each staged row
// is followed by its offset in c.
#define ROUNDED_ROW (ROW_BYTES + PIECE_BYTES)

INLINE int staged_offset(local const uchar* staging, uint row) {
  return *(local const int*)(staging + row * ROUNDED_ROW + ROW_BYTES);
}

INLINE void store_rounded_singly(global Narrow* c, int columns, local const uchar* staging) {
#pragma unroll 4
  for (int i = 0; i < 2 * STRIP_ROWS; ++i) {
    const int offset = staged_offset(staging, i / 2), column = i % 2 * 32 + lane();
    const ushort bits = ((local const ushort*)(staging + i / 2 * ROUNDED_ROW))[column];
    if (offset >= 0 && column < columns) *(global ushort*)(c + offset + column) = bits;
  }
}

// Eight lanes store a row of a strip.
INLINE void store_narrow_strips(const BlockProduct product, const Share share, global Narrow* c,
                                const float* sums, local uchar* staging) {
  const uint own_row = lane() / PIECES, own_column = lane() % PIECES * 8;
  int offsets[4];
#pragma unroll
  for (int strip = 0; strip < STRIPS; ++strip, sums += SUMS_IN_A_STRIP) {
    if (starts_new_rows(strip)) {
      const int offset = offset_of_line(product, share, strip, lane() % STRIP_ROWS);
      if (lane() < STRIP_ROWS) *(local int*)(staging + lane() * ROUNDED_ROW + ROW_BYTES) = offset;
    }
#pragma unroll
    for (int i = 0; i < SUMS_IN_A_STRIP; i += 2) {
      local uchar* row = staging + (lane() / 4 + i % 4 * 4) * ROUNDED_ROW;
      *(local uint*)(row + lane() % 4 * 4 + i / 4 * PIECE_BYTES) =
          narrowed_pair(sums[i], sums[i + 1]);
    }
    await_warp();
    uint4 pieces[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (starts_new_rows(strip)) offsets[i] = staged_offset(staging, 4 * i + own_row);
      pieces[i] = *(local const uint4*)(staging + (4 * i + own_row) * ROUNDED_ROW + 2 * own_column);
    }
    const Columns columns = columns_of_strip(product, share, strip);
    if (!product.c_has_vectors) store_rounded_singly(c + columns.first, columns.count, staging);
    const bool stores = product.c_has_vectors && (int)own_column < columns.count;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (stores & offsets[i] >= 0)
        *(global uint4*)(c + (uint)(offsets[i] + columns.first + own_column)) = pieces[i];
    }
    await_warp();
  }
}
#endif

// Each lane fetches two columns' biases for the warp.
INLINE void add_column_bias(const BlockProduct product, const Share share, const Results to,
                            float sums[STRIPS * SUMS_IN_A_STRIP], local float* staging) {
#pragma unroll
  for (int i = 0; i < 2 * STRIPS; ++i) {
    const Columns columns = columns_of_strip(product, share, i / 2);
    const int line = i % 2 * 32 + lane();
    staging[i * 32 + lane()] =
        bias_at(product, to, 1, line < columns.count ? columns.first + line : 0);
  }
  await_warp();
#pragma unroll
  for (int i = 0; i < STRIPS * SUMS_IN_A_STRIP; ++i)
    sums[i] += staging[i / 4 * 8 + lane() % 4 * 2 + i % 2];
  await_warp();
}

// `room` has STAGING_BYTES for each warp.
INLINE void store_strips(const BlockProduct product, const Share share, const Results to,
                         float sums[STRIPS * SUMS_IN_A_STRIP], local uchar* room) {
  local uchar* staging = room + warp() * STAGING_BYTES;
  if (!product.is_plain) {
    store_through_epilogue(product, share, to, sums, (local float*)staging);
    return;
  }
  if (to.bias) add_column_bias(product, share, to, sums, (local float*)staging);
  if (product.epilogue.negative_slope != 1) {
#pragma unroll
    for (int i = 0; i < STRIPS * SUMS_IN_A_STRIP; ++i) sums[i] = RECTIFY(product.epilogue, sums[i]);
  }
  IF_NARROW(product.c_is_narrow, store_narrow_strips(product, share, to.c, sums, staging),
            store_wide_strips(product, share, to.c, sums));
}

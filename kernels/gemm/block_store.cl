// How the sums of the 16-bit main loops reach memory. A warp holds strips of 16 rows by 64 columns.
// Of each 8 columns, lane l has rows l / 4 and l / 4 + 8, at columns 2 * (l % 4) and the next. It
// passes them through local memory, so that its lanes store adjacent elements.
//   STRIPS  of a warp
#include "gemm/blocks.cl"
#include "lib/epilogue.cl"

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

// The columns of c that one of b's blocks gives. The rest of its lines are padding.
typedef struct {
  int first, count;
} Columns;

INLINE Columns columns_of(const Patches patches, const bool along_depth, uint block, int size) {
  const int channel = along_depth ? 0 : next_digit(&block, patches.chunks) * BLOCK;
  const uint first = along_depth ? block * BLOCK : block * patches.channels + channel;
  const int count = size - min(first, (uint)size);
  return (Columns){first, along_depth ? count : min(count, patches.channels - channel)};
}

// The row of c that one of a tile's lines gives; c's size or more if the line is padding.
INLINE uint row_in_c(const BlockProduct product, const Share share, uint line) {
  const Patches a = product.a;
  const uint block = share.row_block + line / BLOCK;
  if (!A_ALONG_DEPTH) {
    const Columns rows = columns_of(a, false, block, product.c.rows.size);
    return (int)(line % BLOCK) < rows.count ? rows.first + line % BLOCK : UINT_MAX;
  }
  const Place first = first_place_of(a, block), place = place_in_box(a, line % BLOCK);
  const int x = first.x + place.x, y = first.y + place.y, image = first.image + place.image;
  const bool exists = x < a.x.places && y < a.y.places && image < a.image.places;
  return exists ? (image * a.y.places + y) * a.x.places + x : UINT_MAX;
}

INLINE int offset_of_row(const BlockProduct product, uint row) {
  return row < product.c.rows.size ? locate(product.c.rows, row) : -1;
}

INLINE Columns columns_of_strip(const BlockProduct product, const Share share, int strip) {
  return columns_of(product.b, B_ALONG_DEPTH, share.column_block + column_block_of_strip(strip),
                    product.c.columns.size);
}

// The types of c and of the bias are arguments here, so that a split needs no second build.
typedef struct {
  global void *c, *bias;  // of one matrix; the bias may be null
} Results;

INLINE float bias_at(const BlockProduct product, const Results to, int stride, uint index) {
  if (!to.bias || stride == 0) return 0;
  return load_aligned(product.bias_is_narrow, ELEMENT_AT(product.bias_is_narrow, to.bias, index));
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
    put_element(product.c_is_narrow,
                ELEMENT_AT(product.c_is_narrow, to.c, as_int(of_row.x) + offset),
                RECTIFY(product.epilogue, sum), product.epilogue.accumulate);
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

#define RESULT_ARGUMENTS OUT_AS(void, c), IN_AS(void, bias)
#define RESULTS_OF(product, share) \
  results_of(product, share, c_buffer, c_offset, (global void*)bias_buffer, bias_offset)

INLINE Results results_of(const BlockProduct product, const Share share, global void* c,
                          long c_offset, global void* bias, long bias_offset) {
  bias_offset += share.matrix * product.epilogue.bias_per_matrix;
  return (Results){
      ELEMENT_AT(product.c_is_narrow, c, c_offset + matrix_at(product.c, share.result)),
      bias ? ELEMENT_AT(product.bias_is_narrow, bias, bias_offset) : 0};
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
    const int line = part % 2 * STAGED_COLUMNS + (product.c_has_vectors ? lane() % 4 * 8 : lane());
    const Columns columns = columns_of_strip(product, share, part / 2);
    if (line < columns.count) {
      product.c_has_vectors ? store_vectors(product, to, staging, columns.first + line)
                            : store_singly(product, to, staging, columns.first + line);
    }
    await_warp();
  }
}

// Floats go straight from the lanes, four of which fill a sector of memory.
INLINE void store_wide_strip(global Wide* c, const int offsets[2], int columns, const float* sums) {
#pragma unroll
  for (int i = 0; i < SUMS_IN_A_STRIP; i += 2) {
    const int offset = offsets[i / 2 % 2];
    if (offset >= 0 && i / 4 * 8 < columns)
      *(global float2*)(c + offset + lane() % 4 * 2 + i / 4 * 8) = (float2)(sums[i], sums[i + 1]);
  }
}

// Narrow results are rounded first, which halves what passes through local memory.
INLINE void store_narrow_strip(global Narrow* c, const int offsets[2], int columns,
                               const float* sums, local uchar* staging) {
  enum { STAGED_BYTES = ROW_BYTES + PIECE_BYTES };
  staging += lane() / 4 * STAGED_BYTES;
#pragma unroll
  for (int i = 0; i < SUMS_IN_A_STRIP; i += 2) {
    *(local uint*)(staging + lane() % 4 * 4 + i % 4 * 4 * STAGED_BYTES + i / 4 * PIECE_BYTES) =
        as_uint((ushort2)(narrowed(sums[i]), narrowed(sums[i + 1])));
  }
  await_warp();
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int offset = offsets[i / 2], piece = lane() % 4 + i % 2 * 4;
    const uint4 bits =
        *(local const uint4*)(staging + i / 2 * 8 * STAGED_BYTES + piece * PIECE_BYTES);
    if (offset >= 0 && piece * 8 < columns) *(global uint4*)(c + offset + piece * 8) = bits;
  }
  await_warp();
}

// `room` has STAGING_BYTES for each warp.
INLINE void store_strips(const BlockProduct product, const Share share, const Results to,
                         const float sums[STRIPS * SUMS_IN_A_STRIP], local uchar* room) {
  local uchar* staging = room + warp() * STAGING_BYTES;
  if (!product.is_plain) {
    store_through_epilogue(product, share, to, sums, (local float*)staging);
    return;
  }
#pragma unroll
  for (int strip = 0; strip < STRIPS; ++strip) {
    const uint line = row_of_strip(strip) + lane() / 4;
    const int offsets[2] = {offset_of_row(product, row_in_c(product, share, line)),
                            offset_of_row(product, row_in_c(product, share, line + 8))};
    const Columns columns = columns_of_strip(product, share, strip);
    const float* own = sums + strip * SUMS_IN_A_STRIP;
    if (product.c_is_narrow) {
      store_narrow_strip((global Narrow*)to.c + columns.first, offsets, columns.count, own,
                         staging);
    } else {
      store_wide_strip((global Wide*)to.c + columns.first, offsets, columns.count, own);
    }
  }
}

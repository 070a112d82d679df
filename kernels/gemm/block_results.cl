// Where a block loop's sums go in c.
#include "gemm/shares.cl"
#include "lib/epilogue.cl"

// The columns of c that one of b's blocks gives. The rest of its lines are padding.
typedef struct {
  int first, count;
} Columns;

INLINE Columns columns_of(const Lines lines, uint block, int size) {
  const int in_run = next_digit(&block, lines.blocks) * BLOCK;
  const uint first = block * lines.run + in_run;
  return (Columns){first, min(size - (int)min(first, (uint)size), lines.run - in_run)};
}

// The row of c that one of a tile's lines gives; c's size or more if the line is padding.
INLINE uint row_in_c(const BlockProduct product, const Share share, uint line) {
  const Patches a = product.a;
  const uint block = share.row_block + line / BLOCK;
  if (!A_ALONG_DEPTH) {
    const Columns rows = columns_of(product.rows, block, product.c.rows.size);
    return (int)(line % BLOCK) < rows.count ? rows.first + line % BLOCK : UINT_MAX;
  }
  const Place first = first_place_of(a, block), place = place_in_box(a, line % BLOCK);
  const int x = first.x + place.x, y = first.y + place.y, image = first.image + place.image;
  const bool exists = x < a.x.places && y < a.y.places && image < a.image.places;
  return exists ? (image * a.y.places + y) * a.x.places + x : UINT_MAX;
}

INLINE int offset_of_row(const BlockProduct product, uint row) {
  return locate(product.c.rows, row) | (row < product.c.rows.size ? 0 : -1);
}

// The types of c and of the bias are arguments here, so that a split needs no second build.
typedef struct {
  global void *c, *bias;  // of one matrix; the bias may be null
} Results;

INLINE float bias_at(const BlockProduct product, const Results to, int stride, uint index) {
  if (!to.bias || stride == 0) return 0;
  return load_aligned(product.bias_is_narrow, ELEMENT_AT(product.bias_is_narrow, to.bias, index));
}

INLINE void put_sum(const BlockProduct product, const Results to, int offset, float sum) {
  put_element(product.c_is_narrow, ELEMENT_AT(product.c_is_narrow, to.c, offset),
              RECTIFY(product.epilogue, sum), product.epilogue.accumulate);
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

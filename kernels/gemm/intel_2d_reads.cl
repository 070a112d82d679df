// DPAS's operands straight from global memory, by the 2D block reads of sub-groups of 16. What
// lies outside the matrix is read as zero.
#include "gemm/atom_intel.cl"

// A matrix in rows. Its width and pitch are in bytes.
typedef struct {
  global void* base;
  int width, height, pitch;
} Surface;

#if STAND_IN
// What a lane gets in a register: an element of a row, a word of its own row, or a pair of rows.
enum Kind { PLAIN, TRANSPOSED, IN_PAIRS };
struct Read {
  Surface surface;
  int2 at;  // in elements of 16 bits
  enum Kind kind;
};

// The extension's rules.
INLINE bool is_allowed(const Surface surface, int2 at) {
  return (size_t)surface.base % 64 == 0 && at.x % 2 == 0 && surface.width % 4 == 0 &&
         surface.width >= 64 && surface.width <= surface.pitch && surface.pitch <= 1 << 24 &&
         surface.pitch % 16 == 0 && surface.height > 0 && surface.height <= 1 << 24;
}

INLINE uint element_of(const Surface surface, int x, int y) {
  if (2 * x >= surface.width || y >= surface.height) return 0;
  return ((global const ushort*)surface.base)[(long)y * surface.pitch / 2 + x];
}

static uint held_by(uint lane, const struct Read* read, int index) {
  const Surface surface = read->surface;
  if (!is_allowed(surface, read->at)) return UINT_MAX;
  const int x = read->at.x, y = read->at.y;
  if (read->kind == PLAIN) return element_of(surface, x + lane, y + index);
  if (read->kind == IN_PAIRS)
    return element_of(surface, x + lane, y + 2 * index) |
           element_of(surface, x + lane, y + 2 * index + 1) << 16;
  return element_of(surface, x + 2 * index, y + lane) |
         element_of(surface, x + 2 * index + 1, y + lane) << 16;
}

INLINE void read_32_rows(OfA rows[2][4], const Surface a, int2 at) {
  for (int i = 0; i < 8; ++i)
    rows[i / 4][i % 4] = (OfA){a, at + (int2)(i / 4 * 16, i % 4 * 8), PLAIN};
}
INLINE void read_transposed(OfB* column, const Surface b, int2 at) {
  *column = (OfB){b, at, TRANSPOSED};
}
INLINE void read_in_pairs(OfB columns[2], const Surface b, int2 at) {
  for (int i = 0; i < 2; ++i) columns[i] = (OfB){b, at + (int2)(16 * i, 0), IN_PAIRS};
}
INLINE void prefetch_square(const Surface surface, int2 at) {}
#else
#define SURFACE(surface) surface.base, surface.width, surface.height, surface.pitch

// 32 lines that run along the depth, over 32 of it: [depth][line].
INLINE void read_32_rows(OfA rows[2][4], const Surface a, int2 at) {
  intel_sub_group_2d_block_read_16b_32r16x2c(SURFACE(a), at, (ushort*)rows);
}
// 16 lines that run along the depth, over 16 of it.
INLINE void read_transposed(OfB* column, const Surface b, int2 at) {
  intel_sub_group_2d_block_read_transpose_32b_16r8x1c(SURFACE(b), (int2)(at.x >> 1, at.y),
                                                      (uint*)column);
}
// 32 lines that lie side by side, over a depth of 16.
INLINE void read_in_pairs(OfB columns[2], const Surface b, int2 at) {
  intel_sub_group_2d_block_read_transform_16b_16r16x2c(SURFACE(b), at, (uint*)columns);
}
INLINE void prefetch_square(const Surface surface, int2 at) {
  intel_sub_group_2d_block_prefetch_16b_32r16x2c(SURFACE(surface), at);
}
#endif

// How NVIDIA's kernels keep a block in local memory, as rows of 128 bytes.
#include "gemm/patches.h"
#include "gemm/ptx.cl"

#define PIECES (ROW_BYTES / PIECE_BYTES)
// Hopper's instructions swizzle by the address, so blocks start where the pattern does.
#define SWIZZLE_BYTES (PIECES * ROW_BYTES)

INLINE uint lane(void) { return (uint)get_local_id(0) % 32; }
INLINE uint warp(void) { return (uint)get_local_id(0) / 32; }

// The pieces of a row are shuffled, so that the same piece of eight rows lies in eight different
// banks.
INLINE uint swizzled(uint row, uint piece) {
  return row * ROW_BYTES + (piece ^ row % PIECES) * PIECE_BYTES;
}

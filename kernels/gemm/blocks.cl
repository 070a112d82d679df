// How NVIDIA's block loops keep blocks in local memory, with a row for each place.
//   STAGES          steps that local memory holds
//   FULL_PRECISION  whether TF32 operands are the parts of floats
#include "gemm/shares.cl"
#include "gemm/swizzle.cl"

#define BLOCKS (BLOCKS_M + BLOCKS_N)
#define STAGE_BYTES (BLOCKS * BLOCK_BYTES)

// Of one of a tile's blocks, where those of a come first.
INLINE bool is_along_depth(const int block) {
  return block < BLOCKS_M ? A_ALONG_DEPTH : B_ALONG_DEPTH;
}
INLINE int places_in(const int block) { return is_along_depth(block) ? BLOCK : DEPTH; }

INLINE Corner corner_of(const BlockProduct product, const Share share, const int block, uint step) {
  const bool is_of_a = block < BLOCKS_M;
  const uint lines = is_of_a ? share.row_block + block : share.column_block + block - BLOCKS_M;
  const bool along_depth = is_along_depth(block);
  return corner_in(is_of_a ? product.a : product.b, share.matrix, along_depth ? lines : step,
                   along_depth ? step : lines, along_depth ? DEPTH : BLOCK);
}

// The group starts to copy one block. A row of it has DEPTH channels, so a block with more has
// its places once for each DEPTH.
INLINE void fetch_block(local uchar* to, const Patches patches, global const Element* tensor,
                        const Corner corner, const int places) {
  const uint piece = (uint)get_local_id(0) % PIECES;
  to += swizzled((uint)get_local_id(0) / PIECES, piece);
#pragma unroll
  for (int first = 0; first < BLOCK; first += THREADS / PIECES) {
    const uint row = first + (uint)get_local_id(0) / PIECES;
    Corner own = corner;
    own.channel += piece * (DEPTH / PIECES) + (places < BLOCK ? row / places * DEPTH : 0);
    const Located place = locate_in_block(patches, own, places < BLOCK ? row % places : row);
    start_copy_piece(to + first * ROW_BYTES,
                     tensor + (offset_of_corner(patches, own) + place.offset), place.is_inside);
  }
}

INLINE void fetch_step(local uchar* stage, const BlockProduct product, const Share share, uint step,
                       global const Element* a, global const Element* b) {
#pragma unroll
  for (int block = 0; block < BLOCKS; ++block) {
    fetch_block(stage + block * BLOCK_BYTES, block < BLOCKS_M ? product.a : product.b,
                block < BLOCKS_M ? a : b, corner_of(product, share, block, step), places_in(block));
  }
}

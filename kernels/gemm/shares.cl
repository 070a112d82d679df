// What all block loops share. Each operand is cut into blocks of 64 lines by 128 bytes of depth,
// and a group multiplies a tile of blocks at each step of the depth.
//   A_ALONG_DEPTH, B_ALONG_DEPTH  whether the operand's channels are its depth, or its lines
//   BLOCKS_M, BLOCKS_N            of a and of b in a tile
//   THREADS                       in a group
//   STAND_IN                      whether plain OpenCL C stands in for the vendor's instructions
#include "gemm/blocks.h"
#include "gemm/corners.cl"

// One tile of one matrix, summed over the steps [begin, end).
typedef struct {
  uint row_block, column_block;
  uint matrix;
  uint result;  // which matrix of c: a split product has one for each split
  uint begin, end;
} Share;

// Neighbours lie in a band of a few columns, so that they share both operands in the cache.
INLINE Share share_of(const BlockProduct product, uint index) {
  Share share;
  const uint in_band = next_digit(&index, product.band);
  share.row_block = next_digit(&index, product.tiles_m) * BLOCKS_M;
  share.column_block =
      (next_digit(&index, product.bands) * product.band.value + in_band) * BLOCKS_N;
  share.result = index;
  share.matrix = next_digit(&index, product.count);
  share.begin = index * product.steps_per_split;
  share.end = min(share.begin + product.steps_per_split, product.steps);
  return share;
}

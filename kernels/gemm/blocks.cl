// What the main loops of 16 bits share. Each operand is cut into blocks of 64 places by 64
// channels, and a group multiplies a tile of blocks at each step of the depth.
//   A_ALONG_DEPTH, B_ALONG_DEPTH  whether the operand's channels are its depth, or its lines
//   BLOCKS_M, BLOCKS_N            of a and of b in a tile
//   STAGES                        steps that local memory holds
//   THREADS                       in a group
//   STAND_IN                      whether plain OpenCL C stands in for NVIDIA's instructions
#include "gemm/blocks.h"
#include "gemm/ptx.cl"
#include "lib/view.cl"

#define BLOCKS (BLOCKS_M + BLOCKS_N)
#define STAGE_BYTES (BLOCKS * BLOCK_BYTES)
#define ROW_BYTES (BLOCK * 2)
#define PIECE_BYTES 16
#define PIECES (ROW_BYTES / PIECE_BYTES)

INLINE uint lane(void) { return (uint)get_local_id(0) % 32; }
INLINE uint warp(void) { return (uint)get_local_id(0) / 32; }

// In local memory a block has a row for each place. The pieces of a row are shuffled, so that the
// same piece of eight rows lies in eight different banks.
INLINE uint swizzled(uint row, uint piece) {
  return row * ROW_BYTES + (piece ^ row % PIECES) * PIECE_BYTES;
}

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

typedef struct {
  int x, y, image;
} Place;

INLINE Place first_place_of(const Patches patches, uint box) {
  const int x = next_digit(&box, patches.x.boxes), y = next_digit(&box, patches.y.boxes);
  return (Place){x << patches.x.box_bits, y << patches.y.box_bits, box << patches.image.box_bits};
}

INLINE Place place_in_box(const Patches patches, uint row) {
  const uint above = row >> patches.x.box_bits;
  return (Place){row & ((1 << patches.x.box_bits) - 1), above & ((1 << patches.y.box_bits) - 1),
                 above >> patches.y.box_bits};
}

// A block's first element in its tensor.
typedef struct {
  int channel, x, y, image, run;
} Corner;

INLINE Corner corner_in(const Patches patches, uint matrix, uint box, uint column_block) {
  const Place place = first_place_of(patches, box);
  const Reach x = patches.x, y = patches.y;
  Corner corner = {next_digit(&column_block, patches.chunks) * BLOCK};
  corner.x = x.first + place.x * x.stride + next_digit(&column_block, x.taps) * x.dilation;
  corner.y = y.first + place.y * y.stride + column_block * y.dilation;
  corner.image = place.image + next_digit(&matrix, patches.run) * patches.image_per_matrix;
  corner.run = patches.runs > 1 ? matrix : 0;
  return corner;
}

// Of one of a tile's blocks, where those of a come first.
INLINE Corner corner_of(const BlockProduct product, const Share share, const int block, uint step) {
  const bool is_of_a = block < BLOCKS_M;
  const uint lines = is_of_a ? share.row_block + block : share.column_block + block - BLOCKS_M;
  const bool along_depth = is_of_a ? A_ALONG_DEPTH : B_ALONG_DEPTH;
  return corner_in(is_of_a ? product.a : product.b, share.matrix, along_depth ? lines : step,
                   along_depth ? step : lines);
}

// The group starts to copy one block.
INLINE void fetch_block(local uchar* to, const Patches patches, global const Element* tensor,
                        const Corner corner) {
  const uint piece = (uint)get_local_id(0) % PIECES;
  const int channel = corner.channel + piece * (BLOCK / PIECES);
  const uint start = corner.run * patches.run_step + corner.image * patches.image.step +
                     corner.y * patches.y.step + corner.x * patches.x.step + channel;
  const uint images = channel < patches.channels ? patches.image.size : 0;
  to += swizzled((uint)get_local_id(0) / PIECES, piece);
#pragma unroll
  for (int first = 0; first < BLOCK; first += THREADS / PIECES) {
    const Place place = place_in_box(patches, first + (uint)get_local_id(0) / PIECES);
    const uint x = place.x * patches.x.stride, y = place.y * patches.y.stride;
    const bool inside = corner.x + x < patches.x.size & corner.y + y < patches.y.size &
                        corner.image + place.image < images;
    const uint offset = place.image * patches.image.step + y * patches.y.step + x * patches.x.step;
    start_copy_piece(to + first * ROW_BYTES, tensor + (start + offset), inside);
  }
}

INLINE void fetch_step(local uchar* stage, const BlockProduct product, const Share share, uint step,
                       global const Element* a, global const Element* b) {
#pragma unroll
  for (int block = 0; block < BLOCKS; ++block) {
    fetch_block(stage + block * BLOCK_BYTES, block < BLOCKS_M ? product.a : product.b,
                block < BLOCKS_M ? a : b, corner_of(product, share, block, step));
  }
}

// The operands of the block loops. See cores/gemm/patches.hpp.
#pragma once

#include "lib/view.h"

enum { BLOCK = 64, ROW_BYTES = 128, PIECE_BYTES = 16, BLOCK_BYTES = BLOCK * ROW_BYTES };

// One axis of a tensor. Place i and tap t meet pixel first + i * stride + t * dilation.
typedef struct {
  Int size, step;  // its pixels, and the elements from one to the next
  Int first, stride, dilation;
  Int places, box_bits;  // a block takes 1 << box_bits of them
  Divisor boxes, taps;
} Reach;

// A matrix of places by taps and channels. What lies outside the tensor is zero.
typedef struct {
  Reach x, y, image;
  Int channels;
  Divisor chunks;  // of the channels, one to a block
  // Matrices come in runs. Within one, they lie along the images; or all are the same, if
  // `image_per_matrix` is 0. All runs are the same if there is only one.
  Divisor run;
  Int image_per_matrix, runs, run_step;
} Patches;

// An operand's lines come in runs, and each run starts a block.
typedef struct {
  Int run;
  Divisor blocks;  // of a run
} Lines;

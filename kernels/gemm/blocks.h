// What the host passes to the main loops of 16 bits. See cores/gemm/patches.hpp.
#pragma once

#include "lib/view.h"

enum { BLOCK = 64, BLOCK_BYTES = BLOCK * BLOCK * 2 };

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
  Divisor chunks;  // of BLOCK channels
  // Matrices come in runs. Within one, they lie along the images; or all are the same, if
  // `image_per_matrix` is 0. All runs are the same if there is only one.
  Divisor run;
  Int image_per_matrix, runs, run_step;
} Patches;

typedef struct {
  Patches a, b;
  View c;
  Epilogue epilogue;
  Int c_is_narrow, c_has_vectors, bias_is_narrow;
  Int is_plain;  // the epilogue does nothing, and each row of c is one run of vectors
  Uint steps, steps_per_split;  // each is a block of the depth
  Uint shares;
  Divisor band, tiles_m, bands, count;
} BlockProduct;

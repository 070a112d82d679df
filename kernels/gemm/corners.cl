// Where a block of patches lies in its tensor.
//   IMAGES_HAVE_TAPS  whether they may, as the planes of a volume do. It costs a division
#pragma once

#ifndef IMAGES_HAVE_TAPS
#define IMAGES_HAVE_TAPS 0
#endif

#include "gemm/patches.h"
#include "lib/tensor.cl"
#include "lib/view.cl"

// The depth of a block, in elements.
#define DEPTH (ROW_BYTES / (int)sizeof(Element))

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

// From the first tap to this one.
INLINE Place reach_of_tap(const Patches patches, uint tap) {
  const int x = next_digit(&tap, patches.x.taps) * patches.x.dilation;
  if (!IMAGES_HAVE_TAPS) return (Place){x, tap * patches.y.dilation, 0};
  const int y = next_digit(&tap, patches.y.taps) * patches.y.dilation;
  return (Place){x, y, tap * patches.image.dilation};
}

// A block's first element in its tensor.
typedef struct {
  int channel, x, y, image, run;
} Corner;

INLINE Corner corner_in(const Patches patches, uint matrix, uint box, uint column_block,
                        const int chunk) {
  const Place place = first_place_of(patches, box);
  const Reach x = patches.x, y = patches.y;
  Corner corner = {next_digit(&column_block, patches.chunks) * chunk};
  const Place tap = reach_of_tap(patches, column_block);
  corner.x = x.first + place.x * x.stride + tap.x;
  corner.y = y.first + place.y * y.stride + tap.y;
  corner.image = place.image + (IMAGES_HAVE_TAPS
                                    ? patches.image.first + tap.image
                                    : next_digit(&matrix, patches.run) * patches.image_per_matrix);
  corner.run = patches.runs > 1 ? matrix : 0;
  return corner;
}

INLINE uint offset_of_corner(const Patches patches, const Corner corner) {
  return corner.run * patches.run_step + corner.image * patches.image.step +
         corner.y * patches.y.step + corner.x * patches.x.step + corner.channel;
}

// A place of a block, from its corner.
typedef struct {
  uint offset;
  bool is_inside;
} Located;

INLINE Located locate_in_block(const Patches patches, const Corner corner, uint row) {
  const Place place = place_in_box(patches, row);
  const uint x = place.x * patches.x.stride, y = place.y * patches.y.stride;
  const uint images = corner.channel < patches.channels ? patches.image.size : 0;
  return (Located){place.image * patches.image.step + y * patches.y.step + x * patches.x.step,
                   corner.x + x < patches.x.size & corner.y + y < patches.y.size &
                       corner.image + place.image < images};
}

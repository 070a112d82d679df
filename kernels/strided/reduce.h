#pragma once
#include "strided/walk.h"

// A team of lanes joins the terms of one part of the reduced axes. Terms are lines: along a reduced
// axis, for one result; or else across a kept one, for a line of results. The second tensor of
// `kept` is the result, and that of `reduced` counts the elements.
typedef struct {
  Walk kept, reduced;
  Strides across;
  Int is_along, length;
  Divisor lines;
  Int teams, lane_bits;
  Divisor groups_per_part;
  Int terms, terms_per_part, part_stride;
  Int before, after, count;
  Int values_type, indices_type;
} Reducing;

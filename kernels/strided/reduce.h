#pragma once
#include "strided/walk.h"

// A team of lanes joins the terms of one part of the reduced axes. Terms are lines: along a reduced
// axis, for one result; or else across a kept one, for a line of results. The second tensor of
// `kept` is the result, and that of `reduced` counts the elements.
typedef struct {
  Walk kept, reduced;
  Strides across, between;  // from one element of a line to the next, and from line to line
  Int is_along, length;
  Int is_spread;  // a line of results has every so many, so that neighbours take neighbours
  Divisor lines;
  Int teams, lane_bits;
  Divisor groups_per_part;
  Int terms, terms_per_part, part_stride;
  // So many terms, from the first on, are whole lines along at most one axis of `reduced`.
  Int regular_terms;
  // If a row may start between two vectors, its lines start at the next, and its head is one more.
  Int has_heads;
  Int before, after, count;
  Int values_type, indices_type;
} Reducing;

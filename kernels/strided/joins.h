// A reduction maps each element, joins them all, and maps the total.
#pragma once

// MAP_REVERSED turns the order of numbers round, so that the least is the largest.
typedef enum Map {
  MAP_NONE,
  MAP_MAGNITUDE,
  MAP_SQUARE,
  MAP_ROOT,
  MAP_MEAN,
  MAP_REVERSED,
  MAP_IS_ZERO,
  MAP_IS_NOT_ZERO
} Map;
typedef enum Join { JOIN_SUM, JOIN_PRODUCT, JOIN_LARGEST, JOIN_INDEX_OF_LARGEST } Join;

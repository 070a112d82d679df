// The steps of a reduction, on Values and Indices: single ones, or vectors.
#include "strided/joins.h"
#include "strided/types.cl"

typedef struct {
  Values value;
  Indices index;
} Total;

INLINE Values mapped(int map, Values x, int count) {
  switch (map) {
    case MAP_MAGNITUDE:
      return x < 0 ? -x : x;
    case MAP_SQUARE:
      return x * x;
    case MAP_IS_ZERO:
      return x == 0 ? (Values)1 : (Values)0;
    case MAP_IS_NOT_ZERO:
      return x != 0 ? (Values)1 : (Values)0;
#if INTEGERS
    case MAP_REVERSED:
      return ~x;
#else
    case MAP_REVERSED:
      return -x;
    case MAP_ROOT:
      return sqrt(x);
    case MAP_MEAN:
      return x / (float)count;
#endif
    default:
      return x;
  }
}

// Its index is right even if it wins: all elements are then the least, and so is the first.
INLINE Total total_of_nothing(int join) {
#if INTEGERS
  const Value least = LONG_MIN;
#else
  const Value least = -INFINITY;
#endif
  return (Total){(Values)(join == JOIN_SUM ? 0 : join == JOIN_PRODUCT ? 1 : least), (Indices)0};
}

// NaN is the largest, and of equals the first.
INLINE Total joined(int join, const Total a, const Total b) {
  if (join == JOIN_SUM) return (Total){a.value + b.value, a.index};
  if (join == JOIN_PRODUCT) return (Total){a.value * b.value, a.index};
  const Indices a_holds = a.value >= b.value || a.value != a.value;
  if (join == JOIN_LARGEST) return (Total){a_holds ? a.value : b.value, a.index};
  const Indices b_holds = b.value >= a.value || b.value != b.value;
  const Indices a_wins = a_holds && (!b_holds || a.index < b.index);
  return (Total){a_wins ? a.value : b.value, a_wins ? a.index : b.index};
}

// The same with less work, where b comes after a.
INLINE Total joined_in_order(int join, const Total a, const Total b) {
  if (join != JOIN_INDEX_OF_LARGEST) return joined(join, a, b);
  const Indices a_holds = a.value >= b.value || a.value != a.value;
  return (Total){a_holds ? a.value : b.value, a_holds ? a.index : b.index};
}

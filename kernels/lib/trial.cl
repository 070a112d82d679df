// Fills and inspects the buffers of a trial. Each work-item takes PER_ITEM elements.
//   INTEGER  the elements' type, if it is an integer of other than 32 bits
#include "lib/tensor.cl"
#include "lib/trial.h"

// In a floating-point type, POISON is a NaN.
#ifdef INTEGER
typedef INTEGER Bits;
#define POISON (Bits)0x7fc0beef7fc0beefl
INLINE Bits bits_of(float value) { return as_uint(value) >> 22; }
#elif HAS_NARROW
typedef ushort Bits;
#define POISON 0x7fd5
INLINE Bits bits_of(float value) { return narrowed(value); }
#else
typedef uint Bits;
#define POISON 0x7fc0beefu
INLINE Bits bits_of(float value) { return as_uint(value); }
#endif

// Of two sums that are close, only one may overflow float16.
INLINE float held_in_range(global const Bits* at) {
  const float value = load((global const Element*)at);
#ifdef FLOAT16
  if (isinf(value)) return copysign(65536.0f, value);
#endif
  return value;
}

INLINE bool is_near(global const Bits* found, global const Bits* expected, float absolute,
                    float relative) {
  const float value = held_in_range(found), wanted = held_in_range(expected);
  if (isnan(wanted)) return isnan(value) && *found != POISON;
  return fabs(value - wanted) <= absolute + relative * fabs(wanted);
}

INLINE uint scramble(uint x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

// A function of the index alone, so that an input can be checked without a copy of it.
INLINE Bits contents_at(const Zone zone, uint index) {
  if (zone.contents == CONTENTS_POISON) return POISON;
  if (zone.contents == CONTENTS_ZEROS) return 0;
  if (zone.has_special && index % 8 == 2) return zone.special;
  const float unit = (scramble(index + scramble(zone.seed)) >> 8) * 0x1p-24f;
  const float value = fma(unit, zone.high - zone.low, zone.low);
  return zone.contents == CONTENTS_INTEGERS ? (Bits)(int)floor(value) : bits_of(value);
}

INLINE uint position(int step) {
  return (get_group_id(0) * PER_ITEM + step) * get_local_size(0) + get_local_id(0);
}

// How many of the work-item's positions are in the buffer. A CPU vectorises a loop of known length.
INLINE int steps_within(const Zone zone) {
  const uint left = zone.size - min(zone.size, position(0)), items = get_local_size(0);
  return min((left + items - 1) / items, (uint)PER_ITEM);
}

kernel void empty(void) {}

kernel void fill(const Zone zone, OUT_AS(Bits, buffer)) {
  global Bits* bits = START(buffer);
  for (int step = 0, steps = steps_within(zone); step < steps; ++step) {
    const uint at = position(step);
    const uint index = at - zone.start;
    bits[at] = index < zone.count ? contents_at(zone, index) : bits_of(zone.guard);
  }
}

kernel void inspect(const Zone zone, IN_AS(Bits, buffer), int comparison, IN_AS(Bits, expected),
                    float absolute, float relative, int has_gaps, uint serial,
                    OUT_AS(uint, findings)) {
  global Findings* total = (global Findings*)START(findings);
  if (get_global_id(0) == get_global_size(0) - 1) total->receipt = serial;
  global const Bits* bits = START(buffer);
  Findings found = {0};
  for (int step = 0, steps = steps_within(zone); step < steps; ++step) {
    const uint at = position(step);
    const uint index = at - zone.start;
    bool right = true;
    if (index >= zone.count) {
      found.before += at < zone.start && bits[at] != bits_of(zone.guard);
      found.after += at >= zone.start && bits[at] != bits_of(zone.guard);
    } else if (comparison == COMPARE_WITH_CONTENTS) {
      right = bits[at] == contents_at(zone, index);
    } else if (comparison != COMPARE_NONE) {
      global const Bits* wanted = START(expected) + index;
      if (*wanted == POISON) {  // a gap between strides, which never comes first
        found.unexpected += !has_gaps || index == 0;
        right = bits[at] == contents_at(zone, index);
      } else {
        right = bits[at] == *wanted || (comparison == COMPARE_WITH_EXPECTED &&
                                        is_near(bits + at, wanted, absolute, relative));
      }
    }
    if (!right) {
      found.wrong += 1;
      found.unwritten += bits[at] == contents_at(zone, index);
      found.first_wrong_inverted = max(found.first_wrong_inverted, ~index);
    }
  }

  if (found.before + found.after + found.wrong + found.unexpected == 0) return;
  atomic_add(&total->unexpected, found.unexpected);
  atomic_add(&total->before, found.before);
  atomic_add(&total->after, found.after);
  atomic_add(&total->wrong, found.wrong);
  atomic_add(&total->unwritten, found.unwritten);
  atomic_max(&total->first_wrong_inverted, found.first_wrong_inverted);
}

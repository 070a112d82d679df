// Fills and inspects the buffers of a trial. Each work-item takes PER_ITEM elements.
#include "lib/tensor.cl"
#include "lib/trial.h"

#define POISON 0x7fc0beefu  // a NaN

INLINE uint scramble(uint x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

// A function of the index alone, so that an input can be checked without a copy of it.
INLINE uint contents_at(const Layout layout, uint index) {
  if (layout.contents == CONTENTS_POISON) return POISON;
  if (layout.contents == CONTENTS_ZEROS) return 0;
  if (layout.has_special && index % 8 == 2) return layout.special;
  const float unit = (scramble(index + scramble(layout.seed)) >> 8) * 0x1p-24f;
  const float value = fma(unit, layout.high - layout.low, layout.low);
  return layout.contents == CONTENTS_INTEGERS ? (uint)value : as_uint(value);
}

INLINE uint position(int step) {
  return (get_group_id(0) * PER_ITEM + step) * get_local_size(0) + get_local_id(0);
}

// How many of the work-item's positions are in the buffer. A CPU vectorises a loop of known length.
INLINE int steps_within(const Layout layout) {
  const uint left = layout.size - min(layout.size, position(0)), items = get_local_size(0);
  return min((left + items - 1) / items, (uint)PER_ITEM);
}

kernel void empty(void) {}

kernel void fill(const Layout layout, OUT(zone)) {
  global uint* bits = (global uint*)START(zone);
  for (int step = 0, steps = steps_within(layout); step < steps; ++step) {
    const uint at = position(step);
    const uint index = at - layout.start;
    bits[at] = index < layout.count ? contents_at(layout, index) : layout.guard_bits;
  }
}

kernel void inspect(const Layout layout, IN(zone), int comparison, IN(expected), float absolute,
                    float relative, int has_gaps, uint serial, OUT_AS(uint, findings)) {
  global Findings* total = (global Findings*)START(findings);
  if (get_global_id(0) == get_global_size(0) - 1) total->receipt = serial;
  global const uint* bits = (global const uint*)START(zone);
  Findings found = {0};
  for (int step = 0, steps = steps_within(layout); step < steps; ++step) {
    const uint at = position(step);
    const uint index = at - layout.start;
    bool right = true;
    if (index >= layout.count) {
      found.before += at < layout.start && bits[at] != layout.guard_bits;
      found.after += at >= layout.start && bits[at] != layout.guard_bits;
    } else if (comparison == COMPARE_WITH_CONTENTS) {
      right = bits[at] == contents_at(layout, index);
    } else if (comparison == COMPARE_WITH_EXPECTED) {
      const float wanted = load(START(expected) + index);
      const float value = load(START(zone) + at);
      if (as_uint(wanted) == POISON) {  // a gap between strides, which never comes first
        found.unexpected += !has_gaps || index == 0;
        right = bits[at] == contents_at(layout, index);
      } else if (isnan(wanted)) {
        right = isnan(value) && bits[at] != POISON;
      } else {
        right = fabs(value - wanted) <= absolute + relative * fabs(wanted);
      }
    }
    if (!right) {
      found.wrong += 1;
      found.unwritten += bits[at] == contents_at(layout, index);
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

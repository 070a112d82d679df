// One pass of a merge sort, on lines of keys that all differ. Each key finds its place among WAYS
// sorted runs, by a search of each.
#include "lib/tensor.cl"
#include "lib/view.cl"

INLINE uint count_below(global const ulong* run, uint length, ulong key) {
  uint below = 0;
  while (length > 0) {
    const uint middle = length / 2;
    const bool is_below = run[below + middle] < key;
    below += is_below ? middle + 1 : 0;
    length = is_below ? length - middle - 1 : middle;
  }
  return below;
}

kernel void merge_runs(uint items, const Divisor length, uint run, IN_AS(ulong, keys),
                       OUT_AS(ulong, merged)) {
  const uint item = get_global_id(0);
  if (item >= items) return;
  const uint line = quotient(item, length) * length.value, end = line + length.value;
  uint first = line + (item - line) / run / WAYS * WAYS * run, place = first;
  const ulong key = START(keys)[item];
  for (int way = 0; way < WAYS && first < end; ++way, first += run)
    place += count_below(START(keys) + first, min(run, end - first), key);
  START(merged)[place] = key;
}

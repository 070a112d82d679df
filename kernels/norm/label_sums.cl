// Cross-entropy's sums over the batch: of the rows' weights, which the mean divides by, and of
// their losses.
//   THREADS  work-items in a group
#define Sums float2
#include "lib/long_sum.cl"
#include "norm/labels.cl"

#define AT_ONCE 16  // loads that are in flight together

// For the first work-item. The whole group must call it.
INLINE float2 across_group(local float room[2][THREADS], const LongSum sums) {
  const float first = sum_over_lanes(room[0], value_of(sums).s0, get_local_id(0), THREADS, 1);
  return (float2)(first, sum_over_lanes(room[1], value_of(sums).s1, get_local_id(0), THREADS, 1));
}

// A group takes a stretch of the batch, and `sums` gets each one's losses and then each one's
// weights. `losses` may be null. A single stretch may give the `mean` instead.
kernel GROUP_SIZE(THREADS) void sum_stretches(int stretch, int batch, LABELS, int accumulate,
                                              IN_AS(Wide, losses), OUT_AS(Wide, sums),
                                              OUT_AS(Wide, mean)) {
  local float room[2][THREADS];
  const uint first = get_group_id(0) * stretch, length = min(batch - first, (uint)stretch);
  LongSum sums = {0};
  for (uint at = get_local_id(0); at < length; at += AT_ONCE * THREADS) {
    int labels[AT_ONCE];
    float losses[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      const uint row = first + min(at + i * THREADS, length - 1);
      labels[i] = LABEL_OF(row);
      losses[i] = losses_buffer ? load(START(losses) + row) : 0;
    }
    float2 block = 0;
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      const float2 row = (float2)(losses[i], WEIGHT_OF(labels[i]));
      block += at + i * THREADS < length ? row : 0;
    }
    add_term(&sums, block);
  }
  const float2 total = across_group(room, sums);
  if (get_local_id(0) == 0 && mean_buffer) put(START(mean), total.s0 / total.s1, accumulate);
  if (get_local_id(0) == 0 && sums_buffer) {
    store(START(sums) + get_group_id(0), total.s0);
    store(START(sums) + get_num_groups(0) + get_group_id(0), total.s1);
  }
}

// Of so many sums of losses, and then as many of weights. One group runs it.
kernel GROUP_SIZE(THREADS) void take_mean(int count, int accumulate, IN_AS(Wide, sums),
                                          OUT_AS(Wide, mean)) {
  local float room[2][THREADS];
  LongSum sums = {0};
  for (uint at = get_local_id(0); at < count; at += AT_ONCE * THREADS) {
    float2 block = 0;
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      global const Wide* sum = START(sums) + at + i * THREADS;
      if (at + i * THREADS < count) block += (float2)(load(sum), load(sum + count));
    }
    add_term(&sums, block);
  }
  const float2 total = across_group(room, sums);
  if (get_local_id(0) == 0) put(START(mean), total.s0 / total.s1, accumulate);
}

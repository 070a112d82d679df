// Sums each row of a view, or each split of each row. Sum number i goes, through the epilogue, to
// element i of the destination.
#include "lib/epilogue.cl"
#include "lib/long_sum.cl"
#include "lib/reduce.h"
#include "lib/view.cl"

INLINE float sum_lane(const Reduction job, global const Element* source, int row, int split,
                      int lane) {
  const uint begin = split * job.terms_per_split;
  const uint end = min(begin + job.terms_per_split, (uint)job.source.columns.size);
  const int lanes = job.lanes;
  source += locate(job.source.rows, row);
  LongSum sum = {0};
  uint term = begin + lane;
  // Four at a time, so that their loads overlap.
  for (; term + 3 * lanes < end; term += 4 * lanes) {
    float four = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) four += load(&source[locate(job.source.columns, term + i * lanes)]);
    add_term(&sum, four);
  }
  for (; term < end; term += lanes) add_term(&sum, load(&source[locate(job.source.columns, term)]));
  return value_of(sum);
}

INLINE void store_sum(const Reduction job, global Result* destination, global const Weight* bias,
                      uint index, float sum) {
  const int column = next_digit(&index, job.columns);
  const int row = next_digit(&index, job.rows);
  const int matrix = index;
  const View to = job.destination;
  store_result(
      job.epilogue,
      destination + matrix_at(to, matrix) + locate(to.rows, row) + locate(to.columns, column),
      sum + row_bias(job.epilogue, bias, matrix, row) +
          column_bias(job.epilogue, bias, matrix, column));
}

kernel void sum_rows_alone(const Reduction job, IN(source), OUT_AS(Result, destination),
                           IN_AS(Weight, bias)) {
  uint split = get_group_id(0);
  const uint row = next_digit(&split, job.row_groups) * get_local_size(0) + get_local_id(0);
  if (row >= job.source.rows.size) return;
  store_sum(job, START(destination), OPTIONAL(bias), split * job.source.rows.size + row,
            sum_lane(job, START(source), row, split, 0));
}

#if !IS_CPU
kernel void sum_rows_together(const Reduction job, IN(source), OUT_AS(Result, destination),
                              IN_AS(Weight, bias)) {
  local float room[256];
  const int item = get_local_id(0);
  const int rows = get_local_size(0) / job.lanes;
  const int lane = job.lanes_are_adjacent ? item % job.lanes : item / rows;
  uint split = get_group_id(0);
  const uint row = next_digit(&split, job.row_groups) * rows +
                   (job.lanes_are_adjacent ? item / job.lanes : item % rows);
  const bool inside = row < job.source.rows.size;
  const float sum =
      sum_over_lanes(room, inside ? sum_lane(job, START(source), row, split, lane) : 0, lane,
                     job.lanes, job.lanes_are_adjacent ? 1 : rows);
  if (inside && lane == 0) {
    store_sum(job, START(destination), OPTIONAL(bias), split * job.source.rows.size + row, sum);
  }
}

// `splits` dense copies of the destination. A work-item takes four adjacent sums, of
// every `lanes`th copy.
kernel void sum_splits(const Reduction job, IN(source), OUT_AS(Result, destination),
                       IN_AS(Weight, bias)) {
  enum { AT_ONCE = 8 };
  local float4 room[256];
  const uint item = get_local_id(0), vectors = get_local_size(0) / job.lanes;
  const uint elements = job.source.rows.size, first = get_group_id(0) * vectors * 4;
  const uint element = first + item % vectors * 4;
  const uint splits = element < elements ? job.source.columns.size : 0;
  float4 sum = 0;
  for (uint split = item / vectors; split < splits; split += AT_ONCE * job.lanes) {
    float4 block = 0;
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      const uint own = split + i * job.lanes;
      block += own < splits ? LOAD_ALIGNED(4, START(source) + (own * elements + element)) : 0;
    }
    sum += block;
  }
  room[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = item; i < min(4 * vectors, elements - first); i += get_local_size(0)) {
    float total = 0;
    for (uint lane = 0; lane < job.lanes; ++lane)
      total += ((local const float*)room)[lane * 4 * vectors + i];
    store_sum(job, START(destination), OPTIONAL(bias), first + i, total);
  }
}
#endif

// The reduce core for CPUs, with vectors along whichever way the source runs in memory.
#include "lib/reduce.cl"

#if IS_CPU
#define VECTORS_PER_BLOCK 64

// For rows that are made of runs of adjacent elements: a work-item to a row.
kernel void sum_along_runs(const Reduction job, IN(source), OUT_AS(Result, destination),
                           IN_AS(Weight, bias)) {
  uint split = get_group_id(0);
  const uint row = next_digit(&split, job.row_groups);
  const Axis columns = job.source.columns;
  const uint end = min((split + 1) * job.terms_per_split, (uint)columns.size);
  LongSum sum = {0};
  for (uint term = split * job.terms_per_split, count; term < end; term += count) {
    const uint end_of_run = (quotient(term, columns.inner) + 1) * columns.inner.value;
    count = min(min(end_of_run, end) - term, 8u * VECTORS_PER_BLOCK);
    global const Element* from =
        START(source) + locate(job.source.rows, row) + locate(columns, term);
    float8 block = 0;
    for (uint i = 0; i < count / 8; ++i) block += LOAD(8, from + 8 * (size_t)i);
    float rest = 0;
    for (uint i = count / 8 * 8; i < count; ++i) rest += load(from + i);
    add_term(&sum, dot(block.lo + block.hi, (float4)1) + rest);
  }
  store_sum(job, START(destination), OPTIONAL(bias), split * job.source.rows.size + row,
            value_of(sum));
}

// For eight or more rows that are adjacent, with one stride along them: a work-item to eight. The
// last eight overlap those before them.
kernel void sum_across_rows(const Reduction job, IN(source), OUT_AS(Result, destination),
                            IN_AS(Weight, bias)) {
  uint split = get_group_id(0);
  const uint first = (next_digit(&split, job.row_groups) * get_local_size(0) + get_local_id(0)) * 8;
  const uint rows = job.source.rows.size;
  if (first >= rows) return;
  const uint top = min(first, rows - 8);
  const uint end = min((split + 1) * job.terms_per_split, (uint)job.source.columns.size);
  LongSum sums[8] = {0};
  for (uint term = split * job.terms_per_split; term < end;) {
    float8 block = 0;
    for (const uint stop = min(term + VECTORS_PER_BLOCK, end); term < stop; ++term) {
      block += LOAD(8, START(source) + top + term * job.source.columns.steps[0]);
    }
    float floats[8];
    vstore8(block, 0, floats);
#pragma unroll
    for (int i = 0; i < 8; ++i) add_term(&sums[i], floats[i]);
  }
  for (uint row = first; row < top + 8; ++row)
    store_sum(job, START(destination), OPTIONAL(bias), split * rows + row,
              value_of(sums[row - top]));
}
#endif

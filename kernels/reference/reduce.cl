// The references of Reduce and Scan. Their tensors have only the axes that are kept.
#include "reference/strided.cl"

#define Values Value
#define Indices int
#include "strided/joins.cl"

#define TERMS_IN_A_BLOCK 256

// `lanes` work-items share each result.
kernel void reduce(uint first_group, int results, int lanes, const Plainly reduced, int count,
                   int before, int join, int after, TENSOR(input), TENSOR(output)) {
  local Total of_lanes[256];
  const ulong result = item_index(first_group) / lanes;
  const uint item = get_local_id(0), lane = item % lanes;
  Total total = total_of_nothing(join), block = total;
  for (uint i = lane; result < results && i < count; i += lanes) {
    block = joined(join, block,
                   (Total){mapped(before, GET(input, result, offset_of(reduced, i)), 0), i});
    if (i / lanes % TERMS_IN_A_BLOCK > 0) continue;
    total = joined(join, total, block);
    block = total_of_nothing(join);
  }
  of_lanes[item] = total = joined(join, total, block);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (result >= results || lane > 0) return;
  for (int i = 1; i < lanes; ++i) total = joined(join, total, of_lanes[item + i]);
  join == JOIN_INDEX_OF_LARGEST ? store_index(output.type, ELEMENT(output, result, 0), total.index)
                                : SET(output, result, 0, mapped(after, total.value, count));
}

kernel void scan(uint first_group, int lines, int length, int input_step, int output_step, int join,
                 int reverse, TENSOR(input), TENSOR(output)) {
  const ulong line = item_index(first_group);
  Total total = total_of_nothing(join), block = total;
  for (int done = 0; line < lines && done < length; ++done) {
    const int i = reverse ? length - 1 - done : done;
    block = joined(join, block, (Total){GET(input, line, i * input_step), 0});
    SET(output, line, i * output_step, joined(join, total, block).value);
    if (done % TERMS_IN_A_BLOCK > 0) continue;
    total = joined(join, total, block);
    block = total_of_nothing(join);
  }
}

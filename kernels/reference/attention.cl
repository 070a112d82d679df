// Attention, by definition. A group takes one query, or for their gradients one key. Its work-items
// each find a weight, and then each add up one depth.
#include "attention/attention.h"
#include "attention/dropout.cl"
#include "lib/tensor.cl"

#define SETTINGS                                                              \
  const Attending job, int position, uint seed_low, uint seed_high, IN(mask), \
      IN_AS(Integer, lengths), IN(query), IN(key), IN(value)
#define ROW(tensor, strides, head, row) \
  (START(tensor) +                      \
   (sample * job.strides.of[0] + (head)*job.strides.of[1] + (row)*job.strides.of[2]))
#define GROUP ((int)job.group.value)
#define QUERIES ((int)job.queries.value)

// These are of query i and key j, in query head h.
#define FLAT ((sample * job.key_heads.value * GROUP + h) * QUERIES + i)
#define IS_SEEN                                                      \
  ((!lengths_buffer || j < load_integer(START(lengths) + sample)) && \
   (!job.causal || j - i <= position))
#define LOGIT                                                                                \
  (job.scale * product_of(job.depth, ROW(query, query, h, i), ROW(key, key, h / GROUP, j)) + \
   (mask_buffer ? load(ROW(mask, mask, h, i) + j) : 0))
#define KEPT                                                        \
  (job.threshold == 0                                           ? 1 \
   : dropout_word(seed_low, seed_high, FLAT, j) < job.threshold ? 0 \
                                                                : job.kept)
#define WEIGHT weight_of(LOGIT, load(START(log_sum_exp) + FLAT))
#define SLOPE                                                                                    \
  (job.scale * WEIGHT *                                                                          \
   (KEPT *                                                                                       \
        product_of(job.depth, ROW(grad_output, output, h, i), ROW(value, value, h / GROUP, j)) - \
    product_of(job.depth, ROW(grad_output, output, h, i), ROW(output, output, h, i))))

INLINE float product_of(int depth, global const Element* a, global const Element* b) {
  float8 sums = 0;
  int d = 0;
  for (; d + 8 <= depth; d += 8) sums += LOAD(8, a + d) * LOAD(8, b + d);
  float sum = dot(sums.lo + sums.hi, (float4)1);
  for (; d < depth; ++d) sum += load(a + d) * load(b + d);
  return sum;
}

INLINE float weight_of(float logit, float origin) {
  return logit == -INFINITY ? 0 : exp(logit - origin);
}

// For each index up to `count` where the query sees the key, `use` has the expression's value as
// `term`. Each value is worked out by one work-item, and used by all.
#define FOR_TERMS(index, count, expression, use)                                    \
  for (int first = 0, items = get_local_size(0); first < (count); first += items) { \
    int index = first + get_local_id(0);                                            \
    terms[index - first] = index < (count) && IS_SEEN ? (expression) : 0;           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                   \
    for (index = first; index < min(first + items, (int)(count)); ++index) {        \
      const float term = terms[index - first];                                      \
      if (IS_SEEN) use;                                                             \
    }                                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                   \
  }

// Each row has as many groups as cover its depth.
#define FIND_ROW(row, rows, head, heads)                                                       \
  local float terms[256];                                                                      \
  const int parts = (job.depth - 1) / get_local_size(0) + 1,                                   \
            place = (first_group + get_group_id(0)) / parts;                                   \
  const int own_depth =                                                                        \
                (first_group + get_group_id(0)) % parts * get_local_size(0) + get_local_id(0), \
            d = min(own_depth, job.depth - 1);                                                 \
  const int row = place % (rows), head = place / (rows) % (heads), sample = place / (rows) / (heads)
#define PUT_SUM(row, sum) \
  if (own_depth < job.depth) put(row + d, sum, job.accumulate)

kernel void forward(uint first_group, SETTINGS, OUT(output), OUT_AS(Wide, log_sum_exp)) {
  FIND_ROW(i, QUERIES, h, job.key_heads.value * GROUP);
  float largest = -INFINITY, total = 0, sum = 0;
  FOR_TERMS(j, job.keys, LOGIT, largest = fmax(largest, term));
  FOR_TERMS(j, job.keys, weight_of(LOGIT, largest),
            (total += term, sum += term * KEPT * load(ROW(value, value, h / GROUP, j) + d)));
  PUT_SUM(ROW(output, output, h, i), total == 0 ? 0 : sum / total);
  if (log_sum_exp_buffer && own_depth == 0) store(START(log_sum_exp) + FLAT, largest + log(total));
}

#define GIVEN IN(grad_output), IN(output), IN_AS(Wide, log_sum_exp)

kernel void of_queries(uint first_group, SETTINGS, GIVEN, OUT(grad_query)) {
  FIND_ROW(i, QUERIES, h, job.key_heads.value * GROUP);
  float sum = 0;
  FOR_TERMS(j, job.keys, SLOPE, sum += term * load(ROW(key, key, h / GROUP, j) + d));
  PUT_SUM(ROW(grad_query, query, h, i), sum);
}

kernel void of_keys(uint first_group, SETTINGS, GIVEN, OUT(grad_key), OUT(grad_value)) {
  FIND_ROW(j, job.keys, key_head, job.key_heads.value);
  float of_key = 0, of_value = 0;
  for (int h = key_head * GROUP; h < (key_head + 1) * GROUP; ++h) {
    FOR_TERMS(i, QUERIES, SLOPE, of_key += term * load(ROW(query, query, h, i) + d));
    FOR_TERMS(i, QUERIES, WEIGHT * KEPT,
              of_value += term * load(ROW(grad_output, output, h, i) + d));
  }
  PUT_SUM(ROW(grad_key, key, key_head, j), of_key);
  PUT_SUM(ROW(grad_value, value, key_head, j), of_value);
}

// What becomes of a query's product with a key. Reals and Ints are single numbers, or on a CPU
// vectors of them.
#include "attention/attention.h"
#include "lib/exp.cl"
#include "lib/tensor.cl"
#include "lib/view.cl"

#ifdef LANES
#define Reals PASTE(float, LANES)
#define Ints PASTE(int, LANES)
#define EXP PASTE(exp_of_negative, LANES)
#define Words PASTE(uint, LANES)
#define as_words PASTE(as_uint, LANES)
#define LOAD_EACH(tensor, offsets) load_each(TYPED(tensor), offsets)
INLINE Reals load_each(bool narrow, global void* tensor, Ints offsets) {
  float values[LANES];
  for (int i = 0; i < LANES; ++i)
    values[i] = load_aligned(narrow, ELEMENT_AT(narrow, tensor, ((const int*)&offsets)[i]));
  return PASTE(vload, LANES)(0, values);
}
#else
#define Reals float
#define Ints int
#define as_words as_uint
#define LOAD_EACH(tensor, offset) load((tensor) + (offset))
#endif
#include "attention/dropout.cl"

// Logits are kept times UNIT, so that a main loop may define EXP in another base.
#ifndef UNIT
#define UNIT 1.0f
#endif
#ifndef EXP
#define EXP exp
#endif

#define SETTINGS                                                              \
  const Attending job, int position, uint seed_low, uint seed_high, IN(mask), \
      IN_AS(Integer, lengths)

// A key head of one sample, and what its scores need.
typedef struct {
  int sample, head, first_query_head;
  int first_row;  // among the queries of all heads and samples
  int keys;       // that the sample has
  int position;   // of the first query; past all keys if there is no causal mask
  uint seed_low, seed_high;
  global const Element* mask;  // may be null
} Head;

#define HEAD_AT(index, may_mask)                                                    \
  head_at(job, index, position, seed_low, seed_high, may_mask ? OPTIONAL(mask) : 0, \
          OPTIONAL(lengths))
INLINE Head head_at(const Attending job, uint index, int position, uint seed_low, uint seed_high,
                    global const Element* mask, global const Integer* lengths) {
  const int first_row = index * job.group.value * job.queries.value;
  const int head = next_digit(&index, job.key_heads), first_query_head = head * job.group.value;
  const int keys = lengths ? clamp(load_integer(lengths + index), 0, job.keys) : job.keys;
  if (mask) mask += (int)index * job.mask.of[0] + first_query_head * job.mask.of[1];
  return (Head){index,     head,      first_query_head,
                first_row, keys,      job.causal ? min(position, keys) : keys,
                seed_low,  seed_high, mask};
}

// A query of one of the group's heads, and a key. Either may lie past the end.
typedef struct {
  Ints member, query, key;
} Pair;

INLINE Ints row_of_pair(const Attending job, const Head head, const Pair pair) {
  return head.first_row + pair.member * (int)job.queries.value +
         min(pair.query, (int)job.queries.value - 1);
}

// Minus infinity if the query does not see the key.
INLINE Reals logit_of(const Attending job, const Head head, const Pair pair, Reals product) {
  const Ints is_seen = pair.key < head.keys && pair.key - pair.query <= head.position &&
                       pair.query < (int)job.queries.value;
  Reals logit = product * (job.scale * UNIT);
  if (head.mask) {
    const Ints offset = pair.member * job.mask.of[1] + pair.query * job.mask.of[2] + pair.key;
    logit += UNIT * LOAD_EACH(head.mask, is_seen ? offset : (Ints)0);
  }
  return is_seen ? logit : (Reals)-INFINITY;
}

INLINE Reals dropout_factor(const Attending job, const Head head, const Pair pair) {
  if (job.threshold == 0) return 1;
  const Words word = dropout_word(head.seed_low, head.seed_high,
                                  as_words(row_of_pair(job, head, pair)), as_words(pair.key));
  return word < job.threshold ? (Reals)0 : (Reals)job.kept;
}

// NaN is passed over.
INLINE Reals larger(Reals a, Reals b) {
#ifdef LANES
  return b > a ? b : a;
#else
  return fmax(a, b);
#endif
}

// What to take from a row's logits. One that sees nothing must come to weights of 0, and not NaN.
INLINE Reals as_origin(Reals largest) { return largest == -INFINITY ? (Reals)0 : largest; }

// From a logit, and the product of the output's gradient and a value, to the weight and to the
// logit's gradient.
INLINE void differentiate(Reals logit, Reals origin, Reals mean, Reals factor, Reals* weight,
                          Reals* slope) {
  const Reals before_dropout = EXP(logit - origin);
  *weight = before_dropout * factor;
  *slope = before_dropout * (*slope * factor - mean);
}

// Of a row among the queries of all heads and samples.
INLINE int output_row_at(const Attending job, uint row) {
  const int query = next_digit(&row, job.queries), member = next_digit(&row, job.group);
  const int head = next_digit(&row, job.key_heads) * job.group.value + member;
  return row * job.output.of[0] + head * job.output.of[1] + query * job.output.of[2];
}

// The sum over a query's keys of each weight times its gradient, which is that of its output.
kernel void find_means(const Attending job, int all_rows, IN(grad_output), IN(output),
                       OUT_AS(Wide, means)) {
  if (get_global_id(0) >= all_rows) return;
  const int first = output_row_at(job, get_global_id(0));
  global const Element *gradients = START(grad_output) + first, *outputs = START(output) + first;
  float8 sums = 0;
  int d = 0;
  if (IS_ALIGNED(8, gradients) && IS_ALIGNED(8, outputs)) {
#pragma unroll 4
    for (; d + 8 <= job.depth; d += 8)
      sums += LOAD_ALIGNED(8, gradients + d) * LOAD_ALIGNED(8, outputs + d);
  }
  for (; d < job.depth; ++d) sums.s0 += load(gradients + d) * load(outputs + d);
  store(START(means) + get_global_id(0), dot(sums.lo + sums.hi, (float4)1));
}

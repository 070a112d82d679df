// What softmax and cross-entropy need to know of a row of logits.
#include "lib/exp.cl"
#include "lib/rows.cl"

// softmax(scale * x) = exp((sign * x - largest) * |scale|) / sum. Subtracting before scaling
// keeps the differences between large logits exact.
typedef struct {
  float sign, scale, largest, sum;
} Normaliser;

INLINE Chunk weighed(const Team team, uint at, Chunk exponents) {
  return within(team, at, WIDTH == 16 ? exp_of_negative16(exponents) : EXP_ON_A_GPU(exponents), 0);
}

INLINE Chunk weights_of(const Normaliser by, global const Element* logits, const Team team,
                        uint at) {
  return weighed(
      team, at,
      (by.sign * load_chunk(logits, team, at, by.sign * by.largest) - by.largest) * by.scale);
}

INLINE float factor_for(float exponent) {
  return WIDTH == 16 ? exp_of_negative4(exponent).s0 : EXP_ON_A_GPU(exponent);
}

#if WIDTH == 16
// A CPU has the row in its cache for a second pass, and is slow to join a vector's lanes.
INLINE Normaliser measured(local float* room, const Team team, global const Element* logits,
                           Normaliser by) {
  Chunk largest = by.largest;
  FOR_CHUNKS(at, team) {
    const Chunk x = by.sign * load_chunk(logits, team, at, by.sign * -INFINITY);
    largest = x > largest ? x : largest;
  }
  by.largest = largest_of(largest);
  LongSum sum = {0};
  for (uint at = 0; at < team.length;) {
    Chunk block = 0;
    for (const uint end = min(at + 16 * TERMS_IN_A_BLOCK, team.length); at < end; at += 16)
      block += weights_of(by, logits, team, at);
    add_term(&sum, sum_of(block));
  }
  by.sum = value_of(sum);
  return by;
}
#else
// In one pass. The sum's base follows the largest only in large steps, so that it is seldom
// rounded.
INLINE Normaliser measured(local float* room, const Team team, global const Element* logits,
                           Normaliser by) {
  float base = by.largest;
  LongSum sum = {0};
  FOR_CHUNKS(at, team) {
    const Chunk x = by.sign * load_chunk(logits, team, at, 0);
    by.largest = fmax(by.largest, largest_of(within(team, at, x, -INFINITY)));
    if ((by.largest - base) * by.scale > 1) {
      rescale(&sum, factor_for((base - by.largest) * by.scale));
      base = by.largest;
    }
    add_term(&sum, sum_of(weighed(team, at, (x - base) * by.scale)));
  }
  by.largest = team_max(room, team, by.largest);
  by.sum = team_sum(room, team, value_of(sum) * factor_for((base - by.largest) * by.scale));
  return by;
}
#endif

// A row that is all minus infinity has a sum of NaN; of 0 if it `may_be_masked`. The whole group
// must call it.
INLINE Normaliser normaliser_of(local float* room, const Team team, global const Element* logits,
                                float scale, bool may_be_masked) {
  Normaliser by =
      measured(room, team, logits, (Normaliser){scale < 0 ? -1 : 1, fabs(scale), -FLT_MAX});
  if (by.sum == 0 && !may_be_masked) by.sum = NAN;
  return by;
}

// Leaves the largest and the sum of the team's stretch. The whole group must call it.
INLINE void survey_logits(local float* room, const Rows rows, const Team team, const Team seen,
                          global const Element* logits, float scale, global float2* surveys) {
  const Normaliser by = normaliser_of(room, seen, logits, scale, true);
  if (leads(team))
    surveys[own_survey(rows, team)] = (float2)(by.sum == 0 ? -INFINITY : by.largest, by.sum);
}

// As normaliser_of, but for all of the team's row.
INLINE Normaliser row_normaliser(local float* room, const Rows rows, const Team team,
                                 global const Element* logits, global const float2* surveys,
                                 float scale, bool may_be_masked) {
  if (!IN_STRETCHES) return normaliser_of(room, team, logits, scale, may_be_masked);
  surveys += first_survey(rows, team);
  Normaliser by = {scale < 0 ? -1 : 1, fabs(scale), -INFINITY};
  FOR_STRETCHES(i, rows, team) by.largest = fmax(by.largest, surveys[i].x);
  by.largest = team_max(room, team, by.largest);
  if (may_be_masked && by.largest == -INFINITY) by.largest = 0;
  LongSum sum = {0};
  FOR_STRETCHES(i, rows, team) {
    if (surveys[i].y != 0)
      add_term(&sum, surveys[i].y * exp((surveys[i].x - by.largest) * by.scale));
  }
  by.sum = team_sum(room, team, value_of(sum));
  return by;
}

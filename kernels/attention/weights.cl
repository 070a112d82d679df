// What lies between the products of attention in three operations. A team takes a query's row of
// scores, and rows lie `pitch` apart. `first_head` counts the key heads of earlier samples.
#include "attention/scores.cl"
#include "lib/team.cl"

#define FOR_KEYS(key, team) for (int key = (team).lane; key < (team).length; key += (team).lanes)

#define FIND_ROW()                                                                           \
  const Team team = team_of_item(rows);                                                      \
  uint index = team.index;                                                                   \
  const int query = next_digit(&index, job.queries), member = next_digit(&index, job.group); \
  const Head head = HEAD_AT(first_head + index, true);                                       \
  const int row = row_of_pair(job, head, (Pair){member, query}), start = team.index * pitch

kernel GROUP_SIZE(THREADS) void weigh(const Rows rows, int first_head, int pitch, SETTINGS,
                                      OUT_AS(Wide, scores), OUT(weights),
                                      OUT_AS(Wide, log_sum_exp)) {
  TEAM_ROOM(room);
  FIND_ROW();
  global Wide* scores = START(scores) + start;
  float largest = -INFINITY;
  FOR_KEYS(key, team) {
    const float logit = logit_of(job, head, (Pair){member, query, key}, load(scores + key));
    store(scores + key, logit);
    largest = larger(largest, logit);
  }
  largest = team_max(room, team, largest);
  LongSum sum = {0};
  FOR_KEYS(key, team) {
    const float weight = exp(load(scores + key) - as_origin(largest));
    store(scores + key, weight);
    add_term(&sum, weight);
  }
  const float total = team_sum(room, team, value_of(sum)), inverse = total == 0 ? 0 : 1 / total;
  FOR_KEYS(key, team) {
    store(START(weights) + start + key,
          load(scores + key) * inverse * dropout_factor(job, head, (Pair){member, query, key}));
  }
  if (log_sum_exp_buffer && leads(team)) store(START(log_sum_exp) + row, largest + log(total));
}

kernel GROUP_SIZE(THREADS) void weigh_with_slopes(const Rows rows, int first_head, int pitch,
                                                  SETTINGS, IN_AS(Wide, log_sum_exp),
                                                  IN_AS(Wide, means), IN_AS(Wide, scores),
                                                  IN_AS(Wide, products), OUT(weights),
                                                  OUT(slopes)) {
  FIND_ROW();
  FOR_KEYS(key, team) {
    const Pair pair = {member, query, key};
    float weight, slope = load(START(products) + start + key);
    differentiate(logit_of(job, head, pair, load(START(scores) + start + key)),
                  as_origin(load(START(log_sum_exp) + row)), load(START(means) + row),
                  dropout_factor(job, head, pair), &weight, &slope);
    store(START(weights) + start + key, weight);
    store(START(slopes) + start + key, slope * job.scale);
  }
}

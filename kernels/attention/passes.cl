// Fused attention, on a main loop that comes before it. No pass keeps more than a block of scores
// (Dao, Fu, Ermon, Rudra and Re, 2022). The gradients of the queries and those of the keys and
// values each have a pass, so that no two groups add to one result.
//   PASS           FORWARD, OF_QUERIES or OF_KEYS
//   ROWS, COLUMNS  of a block of scores
//   DEPTH          at least the layer's
//   BANDS          groups that share a block, each for a band of the results' depth. More than one
//                  find its scores again, so that is only for a loop whose sums would not fit
//   MASKS, DROPS   whether the layer has an additive mask, and dropout

#ifndef WAVE_ATTRIBUTE
#define WAVE_ATTRIBUTE
#endif
#define PASS_KERNEL kernel WAVE_ATTRIBUTE GROUP_SIZE(THREADS) void
#define OPERANDS                                                                                  \
  uint first_group, const Divisor blocks_of_a_head, const Divisor stretches, SETTINGS, IN(query), \
      IN(key), IN(value)
#define FIND_BLOCK()                                                       \
  ROOM(room);                                                              \
  uint index = first_group + get_group_id(0);                              \
  const int first_depth = index % BANDS * (DEPTH / BANDS);                 \
  index /= BANDS;                                                          \
  const int block = next_digit(&index, blocks_of_a_head);                  \
  const int stretch = PASS == FORWARD ? next_digit(&index, stretches) : 0; \
  const Head head = HEAD_AT(index, MASKS)

INLINE Matrix one_head(const Attending job, global const Element* tensor, const Strides strides,
                       int sample, int head, int rows) {
  const Divisor above_any_row = {1u << 31, 0, 31};
  return (Matrix){(global Element*)tensor + (sample * strides.of[0] + head * strides.of[1]),
                  above_any_row,
                  0,
                  strides.of[2],
                  rows,
                  job.depth};
}
#define KEY_HEAD(tensor, strides, rows) \
  one_head(job, START(tensor), job.strides, head.sample, head.head, rows)
#define QUERY_HEAD(tensor, strides, member)                                              \
  one_head(job, START(tensor), job.strides, head.sample, head.first_query_head + member, \
           job.queries.value)

// The queries of all of a group's heads are the rows of one matrix, since they share their keys.
INLINE Matrix whole_group(const Attending job, Matrix first, const Strides strides) {
  return (Matrix){
      first.start, job.queries, strides.of[1], first.row_step, job.group.value * first.rows,
      first.depth};
}
#define QUERY_HEADS(tensor, strides) whole_group(job, QUERY_HEAD(tensor, strides, 0), job.strides)

INLINE Matrix from_depth(Matrix matrix, int first) {
  matrix.start += first;
  matrix.depth -= first;
  return matrix;
}

// Whether each score of a block needs only its scale, which is so for most.
INLINE bool is_plain(const Attending job, const Head head, int least_query, int last_key) {
  return !head.mask && job.threshold == 0 && job.scale > 0 && last_key < head.keys &&
         last_key - least_query <= head.position;
}

// A group's block of queries. The last come first, since under a causal mask they see the most.
typedef struct {
  int first, rows;
  int least;  // of the queries
  int end;    // of the keys that any of them sees
} Queries;

INLINE Queries queries_of(const Attending job, const Head head, int blocks_after,
                          const Divisor blocks) {
  const int each = job.queries.value, first = (blocks.value - 1 - blocks_after) * ROWS;
  const int rows = min(ROWS, (int)job.group.value * each - first);
  uint member = first;
  const int first_query = next_digit(&member, job.queries);
  const bool is_of_one_head = rows <= each - first_query;
  const int end_of_queries = is_of_one_head ? first_query + rows : each;
  return (Queries){first, rows, is_of_one_head ? first_query : 0,
                   min(end_of_queries, head.keys - head.position) + head.position};
}

// Of row r of this work-item.
INLINE Pair pair_in(const Attending job, const Queries queries, int r) {
  const Ints row = queries.first + min(own_row(r), queries.rows - 1);
#ifdef LANES
  const Ints member = row / (int)job.queries.value;
#else
  const int member = quotient(row, job.queries);
#endif
  return (Pair){member, row - member * (int)job.queries.value};
}

INLINE Pair with_key(Pair pair, int key) {
  pair.key = key;
  return pair;
}

#if PASS == FORWARD
// Few queries would leave the device idle, so the keys may be cut into stretches. Each then has
// results of its own, one after another, for `join_stretches`.
PASS_KERNEL pass(OPERANDS, int stretch_length, int all_rows, OUT(output),
                 OUT_AS(Wide, log_sum_exp)) {
  FIND_BLOCK();
  const Queries queries = queries_of(job, head, block, blocks_of_a_head);
  OwnRows held;
  hold(&held, room, 0, QUERY_HEADS(query, query), queries.first);

  Reals largest[OWN_ROWS], total[OWN_ROWS] = {0}, sums[OWN_ROWS][OWN_DEPTHS] = {{0}};
  FOR_ROWS(r) largest[r] = -INFINITY;
  const int first_key = stretch * stretch_length;
  Blocks blocks = {{KEY_HEAD(key, key, head.keys), KEY_HEAD(value, value, head.keys)},
                   first_key,
                   first_key + min(queries.end - first_key, stretch_length),
                   first_depth};
  for (; blocks.first < blocks.end; blocks.first += COLUMNS) {
    advance(&room, blocks, blocks.first == first_key);
    Reals scores[OWN_ROWS][OWN_COLUMNS], top[OWN_ROWS];
    compare(scores, room, &held, blocks, 0);
    float scale = job.scale * UNIT;
    if (!is_plain(job, head, queries.least, blocks.first + COLUMNS - 1)) {
      scale = 1;
      FOR_ROWS(r) {
        const Pair pair = pair_in(job, queries, r);
        FOR_COLUMNS(c)
        scores[r][c] =
            logit_of(job, head, with_key(pair, blocks.first + own_column(c)), scores[r][c]);
      }
    }
    FOR_ROWS(r) {
      top[r] = -INFINITY;
      FOR_COLUMNS(c) top[r] = larger(top[r], scores[r][c]);
      top[r] = larger(largest[r], top[r] * scale);
    }
    across(room, top, true);
    FOR_ROWS(r) {
      const Reals origin = as_origin(top[r]), shrink = EXP(largest[r] - origin);
      Reals sum = 0;
      FOR_COLUMNS(c) sum += scores[r][c] = EXP(scores[r][c] * scale - origin);
      largest[r] = top[r];
      total[r] = total[r] * shrink + sum;
      FOR_DEPTHS(d) sums[r][d] *= shrink;
    }
    if (DROPS && job.threshold > 0) {
      FOR_ROWS(r)
      FOR_COLUMNS(c)
      scores[r][c] *= dropout_factor(
          job, head, with_key(pair_in(job, queries, r), blocks.first + own_column(c)));
    }
    combine(sums, room, scores, blocks, 1);
  }
  across(room, total, false);
  FOR_ROWS(r) {
    const Reals inverse = total[r] == 0 ? (Reals)0 : 1 / total[r];
    FOR_DEPTHS(d) sums[r][d] *= inverse;
    largest[r] = largest[r] * (1 / UNIT) + log(total[r]);
  }
  Matrix results = QUERY_HEADS(output, output);
  results.start += stretch * all_rows * job.depth;
  put_sums(from_depth(results, first_depth), queries.first, sums, job.accumulate);
  if (log_sum_exp_buffer && first_depth == 0)
    put_per_row(START(log_sum_exp) + (stretch * all_rows + head.first_row + queries.first),
                queries.rows, largest);
}

// A work-item takes one element. Each stretch counts by its share of the weights.
kernel void join_stretches(const Attending job, int stretches, int all_rows, IN(parts),
                           IN_AS(Wide, logs), OUT(output), OUT_AS(Wide, log_sum_exp)) {
  const int row = (uint)get_global_id(0) / job.depth, depth = (uint)get_global_id(0) % job.depth;
  if (row >= all_rows) return;
  float largest = -INFINITY, total = 0, sum = 0;
  for (int at = row; at < stretches * all_rows; at += all_rows)
    largest = fmax(largest, load(START(logs) + at));
#pragma unroll 4
  for (int at = row; at < stretches * all_rows; at += all_rows) {
    const float share = exp(load(START(logs) + at) - (largest == -INFINITY ? 0 : largest));
    total += share;
    sum += share * load(START(parts) + (at * job.depth + depth));
  }
  put(START(output) + (output_row_at(job, row) + depth), total == 0 ? 0 : sum / total,
      job.accumulate);
  if (log_sum_exp_buffer && depth == 0) store(START(log_sum_exp) + row, largest + log(total));
}
#endif

#define GIVEN IN(grad_output), IN_AS(Wide, log_sum_exp), IN_AS(Wide, means)
// The next statement is compiled twice, so that a plain block has no masks in its code.
#define PLAIN_OR_NOT(plain, condition) \
  UNROLLED for (int plain = 0; plain < 2; ++plain) if (plain == (condition))
#define DIFFERENTIATE(plain, pair, origin, mean)                                                   \
  differentiate(                                                                                   \
      plain ? scores[r][c] * (job.scale * UNIT) : logit_of(job, head, pair, scores[r][c]), origin, \
      mean, plain || !DROPS ? 1 : dropout_factor(job, head, pair), &scores[r][c], &slopes[r][c])

#if PASS == OF_QUERIES
PASS_KERNEL pass(OPERANDS, GIVEN, OUT(grad_query)) {
  FIND_BLOCK();
  const Queries queries = queries_of(job, head, block, blocks_of_a_head);
  OwnRows held, gradients;
  hold(&held, room, 0, QUERY_HEADS(query, query), queries.first);
  hold(&gradients, room, 1, QUERY_HEADS(grad_output, output), queries.first);
  Reals origins[OWN_ROWS], means[OWN_ROWS], sums[OWN_ROWS][OWN_DEPTHS] = {{0}};
  FOR_ROWS(r) {
    const Ints row = row_of_pair(job, head, pair_in(job, queries, r));
    origins[r] = UNIT * as_origin(LOAD_EACH(START(log_sum_exp), row));
    means[r] = LOAD_EACH(START(means), row);
  }
  Blocks blocks = {{KEY_HEAD(key, key, head.keys), KEY_HEAD(value, value, head.keys)},
                   0,
                   queries.end,
                   first_depth};
  for (; blocks.first < blocks.end; blocks.first += COLUMNS) {
    advance(&room, blocks, blocks.first == 0);
    Reals scores[OWN_ROWS][OWN_COLUMNS], slopes[OWN_ROWS][OWN_COLUMNS];
    compare(slopes, room, &gradients, blocks, 1);
    compare(scores, room, &held, blocks, 0);
    PLAIN_OR_NOT(plain, is_plain(job, head, queries.least, blocks.first + COLUMNS - 1)) {
      FOR_ROWS(r) {
        const Pair pair = pair_in(job, queries, r);
        FOR_COLUMNS(c)
        DIFFERENTIATE(plain, with_key(pair, blocks.first + own_column(c)), origins[r], means[r]);
      }
    }
    combine(sums, room, slopes, blocks, 0);
  }
  FOR_ROWS(r) FOR_DEPTHS(d) sums[r][d] *= job.scale;
  put_sums(from_depth(QUERY_HEADS(grad_query, query), first_depth), queries.first, sums,
           job.accumulate);
}
#endif

#if PASS == OF_KEYS
PASS_KERNEL pass(OPERANDS, GIVEN, OUT(grad_key), OUT(grad_value)) {
  FIND_BLOCK();
  const int first_key = block * ROWS, first_query = max(first_key - head.position, 0);
  OwnRows keys, values;
  hold(&keys, room, 0, KEY_HEAD(key, key, head.keys), first_key);
  hold(&values, room, 1, KEY_HEAD(value, value, head.keys), first_key);
  Reals key_sums[OWN_ROWS][OWN_DEPTHS] = {{0}}, value_sums[OWN_ROWS][OWN_DEPTHS] = {{0}};
  for (int member = 0; member < job.group.value && first_key < head.keys; ++member) {
    Blocks blocks = {{QUERY_HEAD(query, query, member), QUERY_HEAD(grad_output, output, member)},
                     first_query,
                     job.queries.value,
                     first_depth};
    const int first_row = head.first_row + member * blocks.end;
    for (; blocks.first < blocks.end; blocks.first += COLUMNS) {
      advance(&room, blocks, blocks.first == first_query);
      Reals scores[OWN_ROWS][OWN_COLUMNS], slopes[OWN_ROWS][OWN_COLUMNS];
      compare(scores, room, &keys, blocks, 0);
      compare(slopes, room, &values, blocks, 1);
      PLAIN_OR_NOT(plain, is_plain(job, head, blocks.first, first_key + ROWS - 1) &&
                              COLUMNS <= blocks.end - blocks.first) {
        FOR_COLUMNS(c) {
          const int query = blocks.first + own_column(c),
                    row = plain ? own_column(c) : min(own_column(c), blocks.end - 1 - blocks.first);
          const float origin = UNIT * load(START(log_sum_exp) + (first_row + blocks.first) + row),
                      mean = load(START(means) + (first_row + blocks.first) + row);
          FOR_ROWS(r)
          DIFFERENTIATE(plain, ((Pair){(Ints)member, (Ints)query, first_key + own_row(r)}),
                        as_origin(origin), mean);
        }
      }
      combine(value_sums, room, scores, blocks, 1);
      combine(key_sums, room, slopes, blocks, 0);
    }
  }
  FOR_ROWS(r) FOR_DEPTHS(d) key_sums[r][d] *= job.scale;
  put_sums(from_depth(KEY_HEAD(grad_key, key, job.keys), first_depth), first_key, key_sums,
           job.accumulate);
  put_sums(from_depth(KEY_HEAD(grad_value, value, job.keys), first_depth), first_key, value_sums,
           job.accumulate);
}
#endif

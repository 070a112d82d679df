// Reductions over any axes. One that is cut into parts goes on in a second kernel.
//   INPUT_TYPE, JOIN, THREADS
#include "strided/lines.cl"
#include "strided/reduce.h"

#define Values Vector
#define Indices PASTE(Mask, WIDTH)
#include "strided/joins.cl"

#define HAS_INDICES (JOIN == JOIN_INDEX_OF_LARGEST)
#define AT_ONCE 4

// Has the given expression of i as its element i.
#define FILL(Type, vector, element)                                          \
  {                                                                          \
    Type elements[WIDTH];                                                    \
    _Pragma("unroll") for (int i = 0; i < WIDTH; ++i) elements[i] = element; \
    vector = PASTE(vload, WIDTH)(0, elements);                               \
  }

// What a lane joins.
typedef struct {
  global uchar* input;
  global const int* indices;  // those that an earlier kernel found, if there was one
  uint term, end;
  int columns, head;
} Lane;

typedef struct {
  int offset, index, length;  // the length may be 0 or less
} Term;

INLINE Term term_at(const Reducing job, const Lane lane, uint term) {
  const uint in_row = job.is_along ? next_digit(&term, job.lines) * WIDTH : 0, row = job.length;
  const bool is_head = in_row >= row;
  const uint column = is_head ? 0 : lane.head + in_row;
  const int4 at = offsets_at(job.reduced, term) + (int)min(column, row - 1) * as_vector(job.across);
  return (Term){at.s0, at.s1,
                !job.is_along ? lane.columns
                : is_head     ? lane.head
                              : min(WIDTH, (int)(row - column))};
}

INLINE Indices places_in_a_line(void) {
  Indices places;
  FILL(Mask, places, i);
  return places;
}

INLINE Total total_of_line(const Reducing job, int index, Vector values) {
  return (Total){mapped(job.before, values, 0),
                 index + places_in_a_line() * (job.is_along * job.across.of[1])};
}

INLINE Total total_of(const Reducing job, const Term term, Vector values,
                      global const int* indices) {
  Total total = total_of_line(job, term.index, values);
  if (HAS_INDICES && indices)
    FILL(Mask, total.index, indices[term.offset + min(i, term.length - 1) * job.across.of[0]]);
  // To take the last element again would change a sum.
  if (term.length < WIDTH) {
    const Total nothing = total_of_nothing(JOIN);
    const Indices exists = places_in_a_line() < term.length;
    total.value = exists ? total.value : nothing.value;
    total.index = exists ? total.index : nothing.index;
  }
  return total;
}

// Takes the lane through its regular terms, which need few instructions to find.
INLINE Total total_of_vectors(const Reducing job, const int type, Lane* lane) {
  const uint end = min(lane->end, (uint)job.regular_terms);
  const Strides step = job.reduced.strides[0];
  global uchar* start = element_at(type, lane->input, lane->head);
  Total total = total_of_nothing(JOIN);
  if (!is_vector(type, (Line){start, 1, job.is_along ? WIDTH : lane->columns})) return total;
  for (; lane->term + ((AT_ONCE - 1) << job.lane_bits) < end;
       lane->term += AT_ONCE << job.lane_bits) {
    Vector values[AT_ONCE];
    int indices[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      uint row = lane->term + (i << job.lane_bits);
      const int column = job.is_along ? next_digit(&row, job.lines) * WIDTH : 0;
      values[i] = load_vector(type, element_at(type, start, (int)row * step.of[0] + column));
      indices[i] = row * step.of[1] + (lane->head + column) * job.across.of[1];
    }
    Total block = total_of_line(job, indices[0], values[0]);
#pragma unroll
    for (int i = 1; i < AT_ONCE; ++i)
      block = joined_in_order(JOIN, block, total_of_line(job, indices[i], values[i]));
    total = joined_in_order(JOIN, total, block);
  }
  return total;
}

INLINE Total total_of_lane(const Reducing job, const int type, Lane lane) {
  Total total = total_of_vectors(job, type, &lane);
  for (uint first = lane.term; first < lane.end; first += AT_ONCE << job.lane_bits) {
    Term terms[AT_ONCE];
    Line lines[AT_ONCE];
    bool are_vectors = true;
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      terms[i] = term_at(job, lane, min(first + (i << job.lane_bits), lane.end - 1));
      lines[i] = (Line){element_at(type, lane.input, terms[i].offset), job.across.of[0],
                        max(terms[i].length, 1)};
      are_vectors &= is_vector(type, lines[i]);
    }
    // A load that has a branch of its own is waited for before the next one starts.
    Vector values[AT_ONCE];
    if (are_vectors) {
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) values[i] = load_vector(type, lines[i].start);
    } else {
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) values[i] = load_line(type, lines[i]);
    }
    Total block = total_of(job, terms[0], values[0], lane.indices);
#pragma unroll
    for (int i = 1; i < AT_ONCE; ++i) {
      if (first + (i << job.lane_bits) < lane.end)
        block = joined(JOIN, block, total_of(job, terms[i], values[i], lane.indices));
    }
    total = joined(JOIN, total, block);
  }
  return total;
}

// Each element gets the total of them all.
INLINE Total folded(Total total) {
#pragma unroll
  for (int reach = WIDTH / 2; reach > 0; reach /= 2) {
    Total other;
    FILL(Value, other.value, ((const Value*)&total.value)[i ^ reach]);
    FILL(Mask, other.index, ((const Mask*)&total.index)[i ^ reach]);
    total = joined(JOIN, total, other);
  }
  return total;
}

// For lane 0, of lanes that lie `spacing` apart. The whole group must call it.
INLINE Total total_of_team(local Vector* room, Total total, uint lane, uint lanes, uint spacing) {
  local Vector* values = room + get_local_id(0);
  local Indices* indices = (local Indices*)(values + THREADS);
  for (uint reach = lanes / 2; THREADS > 1 && reach > 0; reach /= 2) {
    if (lane >= reach && lane < 2 * reach) {
      *values = total.value;
      if (HAS_INDICES) *indices = total.index;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach)
      total = joined(
          JOIN, total,
          (Total){values[reach * spacing], HAS_INDICES ? indices[reach * spacing] : total.index});
  }
  return total;
}

#define TENSORS ANY(input), IN_AS(int, found), ANY(values), ANY(indices)
#define PASS_ON(name) name##_buffer, name##_offset

INLINE void reduce(const Reducing job, const int type, local Vector* room, TENSORS) {
  const uint item = get_local_id(0), lanes = 1 << job.lane_bits, teams = THREADS >> job.lane_bits;
  const uint lane = job.is_along ? item & (lanes - 1) : item / teams;
  uint part = get_group_id(0);
  uint team = next_digit(&part, job.groups_per_part) * teams +
              (job.is_along ? item >> job.lane_bits : item & (teams - 1));
  const bool exists = team < job.teams;
  const int line = job.is_along ? 0 : next_digit(&team, job.lines);
  const int columns = job.is_along    ? 1
                      : job.is_spread ? quotient(job.length - 1 - line, job.lines) + 1
                                      : min(WIDTH, job.length - line * WIDTH);
  const int4 at = offsets_at(job.kept, team) + line * as_vector(job.between);

  const uint begin = part * job.terms_per_part;
  const uint end = exists ? min(begin + job.terms_per_part, (uint)job.terms) : 0;
  const int head = job.has_heads ? -at.s0 & (WIDTH - 1) : 0;
  Total total =
      total_of_lane(job, type,
                    (Lane){AT(type, input, at.s0), found_buffer ? START(found) + at.s0 : 0,
                           begin + lane, end, columns, head});
  total = total_of_team(room, total, lane, lanes, job.is_along ? 1 : teams);
  if (!exists || lane > 0) return;
  if (job.is_along) total = folded(total);

  const int result = at.s1 + part * job.part_stride;
  if (values_buffer) {
    store_line(job.values_type,
               (Line){AT(job.values_type, values, result), job.across.of[1], columns},
               mapped(job.after, total.value, job.count));
  }
#pragma unroll
  for (int i = 0; HAS_INDICES && i < WIDTH; ++i) {
    if (i < columns)
      store_index(job.indices_type, AT(job.indices_type, indices, result + i * job.across.of[1]),
                  ((const Mask*)&total.index)[i]);
  }
}

#define DEFINE_KERNEL(name, type)                                                               \
  kernel GROUP_SIZE(THREADS) void name(const Reducing job, TENSORS) {                           \
    local Vector room[THREADS * (1 + HAS_INDICES)];                                             \
    reduce(job, type, room, PASS_ON(input), PASS_ON(found), PASS_ON(values), PASS_ON(indices)); \
  }
DEFINE_KERNEL(reduce_input, INPUT_TYPE)
DEFINE_KERNEL(reduce_parts, TYPE_OF_VALUES)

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

typedef struct {
  int offset, index, length;
} Term;

INLINE Term term_at(const Reducing job, uint term, int columns) {
  const int column = job.is_along ? next_digit(&term, job.lines) * WIDTH : 0;
  const int4 at = offsets_at(job.reduced, term) + column * as_vector(job.across);
  return (Term){at.s0, at.s1, job.is_along ? min(WIDTH, job.length - column) : columns};
}

// `indices` are those that an earlier kernel found, if there was one.
INLINE Total total_of(const Reducing job, const Term term, Vector values,
                      global const int* indices) {
  Indices places;
  FILL(Mask, places, i);
  Total total = {mapped(job.before, values, 0),
                 term.index + places * (job.is_along * job.across.of[1])};
  if (HAS_INDICES && indices)
    FILL(Mask, total.index, indices[term.offset + min(i, term.length - 1) * job.across.of[0]]);
  // To take the last element again would change a sum.
  if (term.length < WIDTH) {
    const Total nothing = total_of_nothing(JOIN);
    total.value = places < term.length ? total.value : nothing.value;
    total.index = places < term.length ? total.index : nothing.index;
  }
  return total;
}

INLINE Total total_of_lane(const Reducing job, const int type, global uchar* input,
                           global const int* indices, uint first, uint end, int columns) {
  Total total = total_of_nothing(JOIN);
  for (; first < end; first += AT_ONCE << job.lane_bits) {
    Term terms[AT_ONCE];
    Line lines[AT_ONCE];
    bool are_vectors = true;
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      terms[i] = term_at(job, min(first + (i << job.lane_bits), end - 1), columns);
      lines[i] =
          (Line){element_at(type, input, terms[i].offset), job.across.of[0], terms[i].length};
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
    Total block = total_of(job, terms[0], values[0], indices);
#pragma unroll
    for (int i = 1; i < AT_ONCE; ++i) {
      if (first + (i << job.lane_bits) < end)
        block = joined(JOIN, block, total_of(job, terms[i], values[i], indices));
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
  const int column = job.is_along ? 0 : next_digit(&team, job.lines) * WIDTH;
  const int columns = job.is_along ? 1 : min(WIDTH, job.length - column);
  const int4 at = offsets_at(job.kept, team) + column * as_vector(job.across);

  const uint begin = part * job.terms_per_part;
  const uint end = exists ? min(begin + job.terms_per_part, (uint)job.terms) : 0;
  Total total = total_of_lane(job, type, AT(type, input, at.s0),
                              found_buffer ? START(found) + at.s0 : 0, begin + lane, end, columns);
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

// Intel's DPAS as an atom, which adds to 8 x WAVE sums over a depth of 16. Lane l has column l of
// b and of the sums. Of each row of a it has depth l, or with 8 lanes, depths 2l and 2l + 1.
//   WAVE  lanes in a sub-group: 8 or 16, whichever the device's instruction has
#include "lib/tensor.cl"

#define ATOM_M 8
#define ATOM_N WAVE
#define ATOM_PIECES 2
#define ATOM_SUMS 8

typedef float8 AtomSums;

INLINE uint row_of_sum(int i) { return i; }

#if STAND_IN
#define WAVE_ATTRIBUTE
INLINE uint lane(void) { return (uint)get_local_id(0) % WAVE; }
INLINE uint wave(void) { return (uint)get_local_id(0) / WAVE; }

// With no exchange between lanes, an operand only says what was read. The main loop works out what
// that gave a lane in one of its eight registers: all ones, which is NaN, if the read broke a rule.
typedef struct Read OfA, OfB;
static uint held_by(uint lane, const struct Read* read, int index);

static __attribute__((noinline)) AtomSums multiply_reads(const OfA* a, const OfB* b,
                                                         AtomSums sums) {
  for (uint depth = 0; depth < 16; ++depth) {
    const float of_b = widened(held_by(lane(), b, depth / 2) >> depth % 2 * 16);
    for (int row = 0; row < 8; ++row) {
      const uint of_a =
          WAVE == 8 ? held_by(depth / 2, a, row) >> depth % 2 * 16 : held_by(depth, a, row);
      ((float*)&sums)[row] += widened(of_a) * of_b;
    }
  }
  return sums;
}
#define multiply_atom(a, b, sums) multiply_reads(&(a), &(b), sums)
#else
#define WAVE_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(WAVE)))
INLINE uint lane(void) { return get_sub_group_local_id(); }
INLINE uint wave(void) { return get_sub_group_id(); }

#if WAVE == 8
typedef int8 OfA;
#else
typedef short8 OfA;
#endif
typedef int8 OfB;

#ifdef BFLOAT16
#define multiply_atom intel_sub_group_bf16_bf16_matrix_mad_k16
#else
#define multiply_atom intel_sub_group_f16_f16_matrix_mad_k16
#endif
#endif

// DPAS's operands from local memory. In a stage of rows, a's fragment lies as its registers do, so
// one block read takes it. A lane reads its own column of b.
#include "gemm/atom_intel.cl"
#include "gemm/stage.cl"

#define A_IN_ROWS true
#define HALVES_IN_A_TURN 1  // of the main loop; with 2, every local address takes a register
#define BRANCHES_ARE_CHEAP false

INLINE local const uint* rows_of(const Fragment a) {
  return (local const uint*)piece_in(a.stage, a.first, 0, a.piece);
}

INLINE uint8 column_of(const Fragment b, uint lane) {
  return (uint8)(piece_of(b, lane, 0), piece_of(b, lane, 1));
}

INLINE void end_multiplies(AtomSums* sums, const int count) {}

#if STAND_IN
struct Read {
  Fragment fragment;
  bool is_of_block;
};
#define read_a(fragment) ((OfA){fragment, true})
#define read_b(fragment) ((OfB){fragment, false})

// A block read gives lane l elements l, l + WAVE and so on, and must be aligned to 16 bytes.
static uint held_by(uint lane, const struct Read* read, int index) {
  if (!read->is_of_block) {
    const uint8 column = column_of(read->fragment, lane);
    return ((const uint*)&column)[index];
  }
  local const uint* block = rows_of(read->fragment);
  if ((size_t)block % 16 != 0) return UINT_MAX;
  return WAVE == 8 ? block[index * WAVE + lane] : ((local const ushort*)block)[index * WAVE + lane];
}
#else
// The value of one of the four lanes that this one is among.
INLINE int from_neighbour(int value, const int i) {
  return intel_sub_group_shuffle(value, lane() / 4 * 4 + i);
}

#if WAVE == 8
#define read_a(fragment) as_int8(intel_sub_group_block_read8(rows_of(fragment)))
#else
#define read_a(fragment) \
  as_short8(intel_sub_group_block_read_us8((local const ushort*)rows_of(fragment)))
#endif
#define read_b(fragment) as_int8(column_of(fragment, lane()))
#endif

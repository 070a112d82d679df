// An operand in local memory, for the matrix units of Intel and AMD. A stage holds half a step:
// four pieces of 16 bytes of each line. A line lies in a slot, which need not have its number.
#include "lib/tensor.cl"

#define STAGE_PIECES 4

typedef struct {
  local uint4* pieces;
  int lines;
  bool is_in_rows;  // two pieces of a line are adjacent, and not one piece of two lines
} Stage;

// Of slot `first + slot`, where `first` is a multiple of 8. Each depth shuffles its slots in
// another way, so that the lanes that fill a stage do not meet in a bank.
INLINE local uint4* piece_in(const Stage stage, uint first, uint slot, uint piece) {
  if (stage.is_in_rows)
    return stage.pieces + (piece / 2 * stage.lines + first + slot) * 2 + piece % 2;
  return stage.pieces + first + (piece * stage.lines + (slot ^ (2 * piece + piece % 2)));
}

// An atom's operand: the lines from slot `first` on, and the depth from `piece` on.
typedef struct {
  Stage stage;
  uint first, piece;
} Fragment;

INLINE uint4 piece_of(const Fragment fragment, uint line, uint piece) {
  return *piece_in(fragment.stage, fragment.first, line, fragment.piece + piece);
}

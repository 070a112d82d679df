// How Hopper's matrix instruction is spelled, and how it finds its operands in local memory.
#include "gemm/swizzle.cl"

// How the instruction finds its operand in the blocks from a local address: in units of 16 bytes,
// their start, the step to the next 64 channels and the step to the next 8 places; and the swizzle.
INLINE ulong describe_operand(uint start, const bool along_depth, const uint block_bytes) {
  const ulong next_channels = along_depth ? 16 : block_bytes, next_places = 8 * ROW_BYTES;
  return (start & 0x3ffff) / 16 | next_channels / 16 << 16 | next_places / 16 << 32 | 1UL << 62;
}

INLINE ulong deeper(ulong operand, int depth, const bool along_depth) {
  return operand + depth * (along_depth ? sizeof(Element) : ROW_BYTES) / 16;
}

#if !STAND_IN
// The sums for one to four blocks of columns. The user defines SUM.
#define FOUR(i) "+f"(SUM(i)), "+f"(SUM(i + 1)), "+f"(SUM(i + 2)), "+f"(SUM(i + 3))
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS_1 SIXTEEN(0), SIXTEEN(16)
#define SUMS_2 SUMS_1, SIXTEEN(32), SIXTEEN(48)
#define SUMS_3 SUMS_2, SIXTEEN(64), SIXTEEN(80)
#define SUMS_4 SUMS_3, SIXTEEN(96), SIXTEEN(112)
#define NAMES_1                                            \
  "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15," \
  "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES_2                                                      \
  NAMES_1                                                            \
  ","                                                                \
  "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47," \
  "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define NAMES_3                                                      \
  NAMES_2                                                            \
  ","                                                                \
  "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79," \
  "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define NAMES_4                                                                  \
  NAMES_3                                                                        \
  ","                                                                            \
  "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111," \
  "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define COLUMNS_1 "64"
#define COLUMNS_2 "128"
#define COLUMNS_3 "192"
#define COLUMNS_4 "256"
#define INSTRUCTION(blocks, depth, type, operands)                                                 \
  ON_SM_90A("wgmma.mma_async.sync.aligned.m64n" PASTE(                                             \
      COLUMNS_, blocks) "k" #depth ".f32." type "." type " {" PASTE(NAMES_, blocks) "}, " operands \
                                                                                    ";")
#else
// Local addresses count from `room`.
INLINE float described(local const uchar* room, ulong operand, bool along_depth, uint line,
                       uint k) {
  const uint start = (operand & 0x3fff) * 16, next_channels = (operand >> 16 & 0x3fff) * 16,
             next_places = (operand >> 32 & 0x3fff) * 16;
  const uint place = along_depth ? line : k, channel = along_depth ? k : line;
  const uint in_a_row = ROW_BYTES / sizeof(Element);
  const uint at = start + place / 8 * next_places + place % 8 * 128 +
                  channel / in_a_row * next_channels + channel % in_a_row * sizeof(Element);
  room += at ^ (at >> 7 & 7) << 4;
  return IF_NARROW(true, widened(*(local const ushort*)room), *(local const float*)room);
}
#endif

// The small kernels around a main loop, as one program so that they cost one build. It leaves out
// those that would never run.
//   IS_CPU
//   HAS_ONE_TYPE  whether Element, Result and Weight are the same
#include "lib/copy.cl"
#include "lib/reduce.cl"
#include "lib/reduce_cpu.cl"

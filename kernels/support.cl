// The small kernels around a main loop, as one program so that they cost one build.
#include "common.cl"
#include "view.cl"
#include "long_sum.cl"
#include "copy.cl"
#include "reduce.cl"
#include "reduce_cpu.cl"

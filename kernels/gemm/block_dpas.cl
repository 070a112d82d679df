// The block loop on Intel's matrix units, through local memory.
#include "gemm/intel_local_reads.cl"
#include "gemm/staged_loop.cl"

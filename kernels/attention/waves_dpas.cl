// Fused attention on Intel's matrix units.
#define SUMS_OF_AN_ATOM 8
#include "gemm/intel_local_reads.cl"

#include "attention/waves.cl"

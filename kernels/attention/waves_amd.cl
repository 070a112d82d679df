// Fused attention on AMD's matrix units.
#if GENERATION == 9
#define SUMS_OF_AN_ATOM 4
#else
#define SUMS_OF_AN_ATOM 8
#endif
#include "gemm/atom_amd.cl"

#include "attention/waves.cl"

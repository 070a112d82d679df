// The block loop on AMD's matrix units.
#include "gemm/atom_amd.cl"
#include "gemm/staged_loop.cl"

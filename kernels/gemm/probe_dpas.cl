// Builds only where the driver's compiler has what block_dpas.cl needs of it.
#include "gemm/intel_local_reads.cl"

kernel WAVE_ATTRIBUTE GROUP_SIZE(WAVE) void probe(local uint4* pieces, global AtomSums* sums) {
  const Fragment fragment = {{pieces, WAVE, true}};
  sums[lane()] = multiply_atom(read_a(fragment), read_b(fragment), sums[lane()]);
}

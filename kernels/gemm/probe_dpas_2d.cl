// Builds only where the driver's compiler has what block_dpas_2d.cl needs of it.
#include "gemm/intel_2d_reads.cl"

kernel WAVE_ATTRIBUTE GROUP_SIZE(WAVE) void probe(global void* matrix, global AtomSums* sums) {
  const Surface surface = {matrix, 64, 32, 64};
  OfA rows[2][4];
  OfB columns[3];
  prefetch_square(surface, 0);
  read_32_rows(rows, surface, 0);
  read_in_pairs(columns, surface, 0);
  read_transposed(&columns[2], surface, 0);
  sums[lane()] = multiply_atom(rows[0][0], columns[0] + columns[2], sums[lane()]);
}

// Builds only where the driver's compiler has what block_amd.cl needs of it.
#include "gemm/atom_amd.cl"

kernel GROUP_SIZE(WAVE) void probe(global const Held* operands, global AtomSums* sums) {
  sums[lane()] = multiply_atom(operands[from_neighbour(lane(), 0)], operands[lane()], 0);
}

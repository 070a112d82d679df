#include "bench/contenders/contender.hpp"

namespace kernpick::benchmarks {

std::vector<Contender> peers() {
  return {
      clblast_contender(),
#ifdef KERNPICK_HAS_ONEDNN
      onednn_contender(),
#endif
#ifdef KERNPICK_HAS_OPENBLAS
      openblas_contender(),
#endif
  };
}

}  // namespace kernpick::benchmarks

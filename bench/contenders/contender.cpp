#include "bench/contenders/contender.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "bench/reference.hpp"

namespace kernpick::benchmarks {

double checked_error(const Call& call, const Workload& workload, Tensors& tensors) {
  // Otherwise a peer that wrote nothing would pass on the last contender's result.
  tensors.device.result.write(std::vector(workload.elements().result, 1e6F));
  call.run();
  const double error = sampled_error(workload, tensors, call.result());
  if (error <= float32_bound) return error;
  throw std::runtime_error{
      fmt::format("its error is {:.2g}, and the bound is {}", error, float32_bound)};
}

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

#include <cblas.h>

#include <cstdint>
#include <memory>

#include "bench/contenders/contender.hpp"

namespace kernpick::benchmarks {
namespace {

bool accepts(const Workload& workload, const DeviceInfo& device) {
  return device.is_cpu && std::holds_alternative<MatMul>(workload.op);
}

Call prepare(const Workload& workload, const Tensors& tensors) {
  const auto output = std::make_shared<std::vector<float>>(workload.elements().result);
  const auto run = [op = std::get<MatMul>(workload.op), &tensors, output] {
    for (std::int64_t i = 0; i < op.batch; ++i) {
      cblas_sgemm(CblasRowMajor, op.transpose_a ? CblasTrans : CblasNoTrans,
                  op.transpose_b ? CblasTrans : CblasNoTrans, op.m, op.n, op.k, 1,
                  &tensors.first[i * op.m * op.k], op.transpose_a ? op.m : op.k,
                  &tensors.second[i * op.k * op.n], op.transpose_b ? op.k : op.n, 0,
                  &(*output)[i * op.m * op.n], op.n);
    }
  };
  return {.run = run, .result = [output] { return *output; }, .kernel = openblas_get_corename()};
}

}  // namespace

Contender openblas_contender() { return {"openblas", accepts, prepare}; }

}  // namespace kernpick::benchmarks

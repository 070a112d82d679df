#include "runtime/blas.hpp"

#include <clblast.h>

#include <mutex>

#include "runtime/opencl.hpp"

namespace kernpick::detail {
namespace {

// Before CLBlast 1.6.1, first calls from several threads race.
std::mutex mutex;
int users = 0;

}  // namespace

const bool Blas::is_built_in = true;

Blas::Blas() {
  const std::scoped_lock lock{mutex};
  ++users;
}

Blas::~Blas() {
  const std::scoped_lock lock{mutex};
  if (--users == 0) clblast::ClearCache();
}

void Blas::enqueue(cl_command_queue queue, const BlasProduct& product, const Memory& a,
                   const Memory& b, const Memory& c) {
  const std::scoped_lock lock{mutex};

  const auto transpose = [](const BlasProduct::Matrix& matrix) {
    return matrix.transposed ? clblast::Transpose::kYes : clblast::Transpose::kNo;
  };
  const auto start = [](const Memory& memory) { return memory.offset / element_bytes; };
  const float beta = product.accumulate ? 1 : 0;
  const clblast::StatusCode status =
      product.count == 1
          ? clblast::Gemm(clblast::Layout::kRowMajor, transpose(product.a), transpose(product.b),
                          product.m, product.n, product.k, 1.0F, a.mem, start(a), product.a.pitch,
                          b.mem, start(b), product.b.pitch, beta, c.mem, start(c), product.c.pitch,
                          &queue)
          : clblast::GemmStridedBatched(
                clblast::Layout::kRowMajor, transpose(product.a), transpose(product.b), product.m,
                product.n, product.k, 1.0F, a.mem, start(a), product.a.pitch, product.a.stride,
                b.mem, start(b), product.b.pitch, product.b.stride, beta, c.mem, start(c),
                product.c.pitch, product.c.stride, product.count, &queue);
  // CLBlast's statuses extend OpenCL's.
  check(static_cast<cl_int>(status), "CLBlast's Gemm");
}

}  // namespace kernpick::detail

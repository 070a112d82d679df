// Compiling, wherever it is done: in a layer's context, on a thread beside it, or in a helper.
#pragma once

#include <span>
#include <string>

#include "runtime/blas.hpp"
#include "runtime/opencl.hpp"

namespace kernpick::detail {

struct Compiled {
  Owned<cl_program> program;  // null if the compiler refused the source
  std::string error{};        // then the first error in its log
};

Compiled compile(cl_context context, std::span<const cl_device_id> devices,
                 const std::string& source, const std::string& options);

// Null if the binary is empty, or the driver refuses it.
Owned<cl_program> load_binary(cl_context context, cl_device_id device, const std::string& binary,
                              const std::string& options);

// Empty if the driver gives none.
std::string binary_of(cl_program program, cl_device_id device);

// These stand for a source, and ask that CLBlast build one of its routines. That gives no binary,
// but leaves one in CLBlast's cache and in the driver's.
inline constexpr std::string_view blas_product = "CLBlast's Gemm";
inline constexpr std::string_view blas_products = "CLBlast's GemmStridedBatched";

// A context that only compiles, so that its builds stall no launch. Any thread may call it.
class SideContext {
 public:
  SideContext(cl_device_id device, std::string options);

  // Empty if it does not build.
  [[nodiscard]] std::string binary_for(const std::string& source) const;

 private:
  void warm_up_blas(Index count) const;

  cl_device_id device_;
  std::string options_;
  QueueHandles handles_;
  Blas blas_;  // so that CLBlast lets go of the context
};

}  // namespace kernpick::detail

#pragma once

#include "cores/gemm/product.hpp"

namespace kernpick::detail {

// The main loop for CPUs: one work-item to a group, with a register tile of native vectors.
std::vector<Method> cpu_methods(const Product& product, const DeviceInfo& device);

}  // namespace kernpick::detail

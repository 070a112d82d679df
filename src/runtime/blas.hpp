#pragma once

#include <kernpick/buffer.hpp>

#include "plan/plan.hpp"

namespace kernpick::detail {

// Enqueues the product through CLBlast, on the memory that its addresses stand for.
void enqueue_blas(cl_command_queue queue, const BlasProduct& product, const Memory& a,
                  const Memory& b, const Memory& c);

}  // namespace kernpick::detail

#pragma once

#include <kernpick/buffer.hpp>

#include "plan/plan.hpp"

namespace kernpick::detail {

// A context's use of CLBlast. CLBlast's programs keep their context alive, and can only be dropped
// for the whole process, so the last of these to go does that.
class Blas {
 public:
  static const bool is_built_in;

  Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas();

  static void enqueue(cl_command_queue queue, const BlasProduct& product, const Memory& a,
                      const Memory& b, const Memory& c);
};

}  // namespace kernpick::detail

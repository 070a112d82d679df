// In place of blas.cpp, where CLBlast is left out. Its family is then always switched off.
#include "runtime/blas.hpp"

namespace kernpick::detail {

const bool Blas::is_built_in = false;

Blas::Blas() = default;
Blas::~Blas() {}  // declared for blas.cpp, which has work to do

void Blas::enqueue(cl_command_queue /*queue*/, const BlasProduct& /*product*/, const Memory& /*a*/,
                   const Memory& /*b*/, const Memory& /*c*/) {
  fail(ErrorCode::driver, "the library was built without CLBlast");
}

}  // namespace kernpick::detail

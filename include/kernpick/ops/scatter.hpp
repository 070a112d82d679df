#pragma once

#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// output[i][indices[i][j][k]][k] += input[i][j][k], for axis 1: the gradient of Gather. The input
// and the indices broadcast. Elements that meet are taken in the order of j, so the result repeats.
// A negative index counts from the end. One that is out of range is skipped, and is reported by the
// next Context::finish() or read.
struct KERNPICK_API Scatter {
  enum class Function {
    add,
    copy,  // the last one stays
  };

  Function function = Function::add;
  Strided input{};
  Strided indices{};  // int64 unless they are told to be int32
  std::int64_t axis = 0;
  Strided output{};  // its sizes are needed
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory indices{};
    Memory output{};  // what no index names stays as it is
  };

  bool operator==(const Scatter&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Scatter& op);

}  // namespace kernpick

#include "plan/plan.hpp"

#include <algorithm>

namespace kernpick::detail {

Program::Program(std::string name, const std::vector<Define>& defines) : file(std::move(name)) {
  for (const Define& define : defines) {
    parameters += fmt::format("#define {} {}\n", define.name, define.value);
  }
}

void Plan::require(const Program& program) {
  if (std::ranges::find(programs_, program) == programs_.end()) programs_.push_back(program);
}

Address Plan::allocate(Index floats) {
  const Index end = in_use_ + round_up(floats, alignment);
  if (end > limit_) {
    fail(ErrorCode::out_of_memory, "needs at least {} bytes of scratch, and the limit is {}",
         end * element_bytes, limit_ * element_bytes);
  }
  peak_ = std::max(peak_, end);
  return {Address::scratch, std::exchange(in_use_, end)};
}

}  // namespace kernpick::detail

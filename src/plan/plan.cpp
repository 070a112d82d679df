#include "plan/plan.hpp"

#include <algorithm>

namespace kernpick::detail {

Program::Program(std::string name, const std::vector<Define>& defines) : file(std::move(name)) {
  for (const Define& define : defines) {
    parameters += fmt::format("#define {} {}\n", define.name, define.value);
  }
}

Program Program::storing(const Storage& storage) const {
  const auto [element, result, weight] = storage;
  const DataType narrow = is_narrow(element) ? element : is_narrow(result) ? result : weight;
  if (!is_narrow(narrow)) return *this;
  const auto name = [](DataType type) { return is_narrow(type) ? "Narrow" : "Wide"; };
  return with({{narrow == DataType::float16 ? "FLOAT16" : "BFLOAT16", 1},
               {"Element", name(element)},
               {"Result", name(result)},
               {"Weight", name(weight)}});
}

Program Program::with(const std::vector<Define>& defines) const {
  Program program{file, defines};
  program.parameters.insert(0, parameters);
  return program;
}

void Plan::require(const Program& program) {
  if (std::ranges::find(programs_, program) == programs_.end()) programs_.push_back(program);
}

void Plan::add(Launch launch) {
  const Index items = volume({launch.groups_at_once(), launch.grid.group_size});
  if (items > Grid::most_items) {
    throw DoesNotFit{
        ErrorCode::bad_input,
        fmt::format("needs a launch of {} work-items, and drivers take fewer than 2^31", items)};
  }
  require(launch.program);
  steps_.emplace_back(std::move(launch));
}

Index Plan::groups_per_launch(Index group_size, Index terms) const {
  constexpr Index terms_per_core = Index{1} << 26;
  const Index most = Grid::most_items / group_size;
  if (device().is_cpu) return most;  // it has no watchdog
  return std::min(most, device().cores * std::max<Index>(terms_per_core / terms, 1));
}

Address Plan::allocate(Index elements, DataType type) {
  const Index end = in_use_ + round_up(volume({elements, bytes_of(type)}), alignment);
  if (end > limit_)
    throw DoesNotFit{
        ErrorCode::out_of_memory,
        fmt::format("needs at least {} bytes of scratch, and the limit is {}", end, limit_)};
  peak_ = std::max(peak_, end);
  return {Address::scratch, std::exchange(in_use_, end) / bytes_of(type), type};
}

}  // namespace kernpick::detail

#include "cores/strided/sort.hpp"

#include "cores/reduce.hpp"

namespace kernpick::detail {

Address sort_keys(Plan& plan, Address keys, Index lines, Index length) {
  // More runs at once mean fewer launches, and more searching.
  const Index ways = plan.device().is_cpu ? 2 : 8, items = lines * length;
  const Program program{"strided/sort.cl", {{"WAYS", ways}}};
  plan.require(program);  // another batch may have longer lines
  Address other = plan.allocate(items, DataType::int64);
  for (Index run = 1; run < length; run *= ways) {
    plan.launch(program, "merge_runs", Grid::covering(items, small_group(plan.device())),
                int32(items), divisor(length), int32(run), keys, other);
    std::swap(keys, other);
  }
  return keys;
}

}  // namespace kernpick::detail

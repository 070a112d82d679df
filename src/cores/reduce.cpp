#include "cores/reduce.hpp"

#include <algorithm>
#include <bit>

namespace kernpick::detail::shared {
#include "lib/reduce.h"
}

namespace kernpick::detail {
namespace {

// The work-items that share one row.
Index lanes_for(const Device& device, const View& source) {
  if (device.is_cpu) return 1;
  const Index group = small_group(device);
  const Index useful = floor_power_of_two(source.columns.size() / 4);
  if (source.is_row_major()) return std::min(useful, group);
  const Index to_fill = floor_power_of_two(device.cores * 1024 / source.rows.size());
  return std::min({useful, to_fill, std::max<Index>(group / 8, 1)});
}

struct Kernel {
  const char* name;
  Index group_size, rows_per_group;
};

Kernel kernel_for(const Device& device, const View& source, Index lanes) {
  if (lanes > 1) return {"sum_rows_together", small_group(device), small_group(device) / lanes};
  // A CPU gives a group to one core, so long rows go in groups of one.
  const Index group = device.is_cpu && source.columns.size() > 256 ? 1 : small_group(device);
  const auto has_vectors = [&](const Axis& axis) {
    return device.is_cpu && axis.inner().stride == 1 && axis.inner().size >= 8;
  };
  if (has_vectors(source.columns)) return {"sum_along_runs", 1, 1};
  if (has_vectors(source.rows) && source.rows.is_plain() && source.columns.is_plain())
    return {"sum_across_rows", group, 8 * group};
  return {"sum_rows_alone", group, group};
}

void launch(Plan& plan, const Kernel& kernel, Index lanes, const View& source, Index splits,
            const Destination& to) {
  const Index row_groups = ceil_div(source.rows.size(), kernel.rows_per_group);
  const shared::Reduction reduction{.source = source.packed(),
                                    .destination = to.view.packed(),
                                    .epilogue = to.epilogue.packed(),
                                    .row_groups = divisor(row_groups),
                                    .columns = divisor(to.view.columns.size()),
                                    .rows = divisor(to.view.rows.size()),
                                    .lanes = lanes,
                                    .lanes_are_adjacent = source.is_row_major(),
                                    .terms_per_split = ceil_div(source.columns.size(), splits)};
  plan.launch(support_program(plan.device(), to.storage(source.base.type)), kernel.name,
              {row_groups * splits, kernel.group_size}, reduction, source.base, to.view.base,
              to.epilogue.bias);
}

void launch(Plan& plan, const View& source, Index splits, const Destination& to) {
  const Index lanes = lanes_for(plan.device(), source);
  launch(plan, kernel_for(plan.device(), source, lanes), lanes, source, splits, to);
}

}  // namespace

Program support_program(const Device& device, const Storage& storage) {
  const bool has_one_type = storage.element == storage.result && storage.result == storage.weight;
  return Program{"lib/support.cl", {{"IS_CPU", device.is_cpu}, {"HAS_ONE_TYPE", has_one_type}}}
      .storing(storage);
}

Index floor_power_of_two(Index value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(value, 1))));
}

Index small_group(const Device& device) {
  return floor_power_of_two(std::min<Index>(device.is_cpu ? 64 : 256, device.max_work_group));
}

void sum_rows(Plan& plan, const View& source, const Destination& destination) {
  const Device& device = plan.device();
  const Index rows = source.rows.size();
  const Index lanes = lanes_for(device, source);
  const Index wanted_items = device.cores * (device.is_cpu ? 2 : 1024);
  const Index splits = std::min({wanted_items / (rows * lanes),
                                 source.columns.size() / (lanes * (device.is_cpu ? 16384 : 32)),
                                 plan.room_for(rows)});
  // Another batch may be split where this one is not, or the other way round.
  for (const Storage& storage : {destination.storage(source.base.type),
                                 {source.base.type, DataType::float32},
                                 destination.storage(DataType::float32)})
    plan.require(support_program(plan.device(), storage));
  if (splits < 2) return launch(plan, source, 1, destination);

  const Plan::Scope scope{plan};
  const Address partial = plan.allocate(splits * rows);
  launch(plan, source, splits, {View::dense(partial, splits, rows, rows)});
  sum_splits(plan, partial, splits, destination);
}

void sum_copies(Plan& plan, Address source, Index count, const Destination& destination) {
  constexpr Index most_for_one_launch = 2048;
  const Index elements = destination.elements();
  if (count > most_for_one_launch || plan.device().is_cpu)
    return sum_rows(plan, View::dense(source, count, elements, elements).transposed(), destination);
  sum_splits(plan, source, count, destination);
}

void sum_splits(Plan& plan, Address source, Index splits, const Destination& destination) {
  const Index elements = destination.elements();
  const View copies = View::dense(source, splits, elements, elements).transposed();
  const Device& device = plan.device();
  const Index group = small_group(device);
  const Index lanes =
      floor_power_of_two(std::min({device.cores * 4096 / elements, splits / 4, group / 4}));
  // Vectors are quicker, while each work-item's plain sum is short.
  constexpr Index longest_plain_sum = 128;
  if (device.is_cpu || is_narrow(source.type) || elements % 4 != 0 || !source.is_aligned() ||
      splits > lanes * longest_plain_sum)
    return launch(plan, copies, 1, destination);
  launch(plan, {"sum_splits", group, 4 * group / lanes}, lanes, copies, 1, destination);
}

}  // namespace kernpick::detail

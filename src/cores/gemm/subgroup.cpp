#include <algorithm>

#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

// The sums of one lane.
struct Item {
  Index m, n;

  [[nodiscard]] bool needs_large_register_file() const { return m * n > 32; }
};

void multiply(Plan& plan, const Product& product, Item item, Index subgroups) {
  const Device& device = plan.device();
  const Index simd = device.subgroup_size;
  constexpr Index subgroups_to_fill_a_core = 112;
  const Index tiles = product.count * ceil_div(product.m(), item.m * subgroups) *
                      ceil_div(product.n(), item.n * simd);
  const Index to_fill = device.cores * subgroups_to_fill_a_core / (tiles * subgroups);
  const Program program{
      "gemm/subgroup.cl",
      {{"SIMD", simd},
       {"ITEM_M", item.m},
       {"ITEM_N", item.n},
       {"SUBGROUPS", subgroups},
       {"LARGE_REGISTER_FILE", item.needs_large_register_file() && !device.has_stand_ins}}};
  launch_product(plan, product,
                 {.program = program,
                  .group_size = simd * subgroups,
                  .tile_m = item.m * subgroups,
                  .tile_n = item.n * simd,
                  .tile_k = simd,
                  .splits = std::min(to_fill, product.k() / 256),
                  .least_splits = least_splits(product, 1),
                  .sums_rows_of_a = false});
}

// The best guess first. The GPUs that have matrix units also have the large register file.
std::vector<Item> items_for(const Product& product, const Device& device) {
  std::vector<Item> items{{8, 4}, {8, 2}, {4, 2}};
  if (product.n() <= 2 * device.subgroup_size) std::swap(items[0], items[1]);
  if (device.has(Atom::dpas_of_8_lanes) || device.has(Atom::dpas_of_16_lanes))
    items.push_back({8, 8});
  return items;
}

}  // namespace

MainLoops subgroup_loops(const Product& product, const Target& target) {
  const Index simd = target.device.subgroup_size;
  if (simd == 0) return {.declined = "needs Intel's sub-groups"};
  const bool may_win = !target.device.is_cpu && !runs_on_block_loops(product.type(), target);
  MainLoops loops;
  const Index best_guess = product.m() > 16 ? 4 : 1;
  for (const Index subgroups : {best_guess, Index{2}, Index{8}}) {
    for (const Item item : items_for(product, target.device)) {
      loops.list.push_back(
          {fmt::format("{}x{}-{}", item.m, item.n * simd, subgroups), loops.list.empty() && may_win,
           [=](Plan& plan, const Product& each) { multiply(plan, each, item, subgroups); }});
    }
  }
  return loops;
}

}  // namespace kernpick::detail

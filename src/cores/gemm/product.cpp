#include "cores/gemm/product.hpp"

namespace kernpick::detail {

MainLoops best_loops(const Product& product, Target target, Precision precision) {
  target.precision = precision;
  for (const MainLoopFamily& family : main_loop_families) {
    if (!family.is_general || !target.allows(family.name)) continue;
    MainLoops loops = family.list(product, target);
    for (MainLoop& loop : loops.list) loop.family = family.name;
    if (!loops.list.empty()) return loops;
  }
  return {.declined =
              "each main loop that it could run is switched off, or does not fit the device"};
}

}  // namespace kernpick::detail

#include "ops/conv2d/convolution.hpp"

namespace kernpick::detail {

std::vector<Family<Pass>> pass_families() {
#define KERNPICK_ENTRY(name) {#name, name##_candidates},
  const std::vector<Family<Pass>> in_float32{KERNPICK_CONVOLUTION_FAMILIES(KERNPICK_ENTRY)};
#undef KERNPICK_ENTRY
  std::vector<Family<Pass>> families{{"single", single_candidates},
                                     {"channels", channels_candidates}};
  for (const Family<Pass>& family : in_float32) {
    families.push_back({family.name, [family](const Pass& pass, const Target& target) {
                          return converting_candidates(pass, target, family);
                        }});
  }
  for (const MainLoopFamily& family : main_loop_families) {
    if (family.patches != Patching::none)
      families.push_back({family.name, [&family](const Pass& pass, const Target& target) {
                            return patch_candidates(pass, target, family);
                          }});
  }
  families.push_back({"cells", cells_candidates});
  families.push_back({"col2im", col2im_candidates});
  families.push_back({"zones", zones_candidates});
  return families;
}

std::vector<Family<Convolution>> convolution_families(Direction /*direction*/) {
  return layer_families(pass_families());
}

}  // namespace kernpick::detail

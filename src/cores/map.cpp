#include "cores/map.hpp"

#include <algorithm>

#include "cores/reduce.hpp"

namespace kernpick::detail {

std::vector<Index> map_widths(const DeviceInfo& device) {
  if (!device.is_cpu) return {4, 8};
  const Index native = std::clamp<Index>(device.vector_width, 4, 16);
  return {native, native == 16 ? 8 : 2 * native};
}

Grid map_grid(const DeviceInfo& device, Index elements, Index width) {
  return Grid::covering(ceil_div(elements, width), small_group(device));
}

Program map_program(const std::string& name, Index width) {
  return width == reference_width ? Program{name + "_reference.cl"}
                                  : Program{name + ".cl", {{"WIDTH", width}}};
}

void combine(Plan& plan, const Combination& combination, Index width) {
  const auto& [elements, a, b, result, again, accumulate, sign, scale] = combination;
  plan.launch(map_program("elementwise", width), "combine",
              map_grid(plan.device(), elements, width), int32(elements), scale, sign,
              int32(accumulate), a, b, result, again);
}

void activate(Plan& plan, const Mapping& mapping, Address input, Address output) {
  plan.launch(map_program("activate", mapping.width), "activate_forward",
              map_grid(plan.device(), mapping.elements, mapping.width), mapping.activation,
              int32(mapping.elements), int32(mapping.accumulate), input, output);
}

void activation_gradient(Plan& plan, const Mapping& mapping, Address grad_output, Address point,
                         Address grad_input) {
  plan.launch(map_program("activate", mapping.width), "activate_backward",
              map_grid(plan.device(), mapping.elements, mapping.width), mapping.activation,
              int32(mapping.elements), int32(mapping.accumulate), grad_output, point, grad_input);
}

}  // namespace kernpick::detail

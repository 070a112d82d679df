#include "cores/map.hpp"

#include <algorithm>

#include "cores/reduce.hpp"

namespace kernpick::detail {
namespace {

Program activate_program(Index width) { return Program{"activate.cl", {{"WIDTH", width}}}; }

}  // namespace

std::vector<Index> map_widths(const DeviceInfo& device) {
  if (!device.is_cpu) return {4, 2};
  const Index native = std::clamp<Index>(device.vector_width, 4, 16);
  return {native, native == 16 ? 8 : 2 * native};
}

Grid map_grid(const DeviceInfo& device, Index elements, Index width) {
  return Grid::covering(ceil_div(elements, width), small_group(device));
}

void activate(Plan& plan, const Mapping& mapping, Address input, Address output) {
  plan.launch(activate_program(mapping.width), "activate_forward",
              map_grid(plan.device(), mapping.elements, mapping.width), mapping.activation,
              int32(mapping.elements), int32(mapping.accumulate), input, output);
}

void activation_gradient(Plan& plan, const Mapping& mapping, Address grad_output, Address point,
                         Address grad_input) {
  plan.launch(activate_program(mapping.width), "activate_backward",
              map_grid(plan.device(), mapping.elements, mapping.width), mapping.activation,
              int32(mapping.elements), int32(mapping.accumulate), grad_output, point, grad_input);
}

}  // namespace kernpick::detail

#include "cores/map.hpp"

#include <algorithm>
#include <bit>

#include "plan/names.hpp"

namespace kernpick::detail {

std::vector<Index> map_widths(const Device& device, DataType type) {
  if (!device.is_cpu) return is_narrow(type) ? std::vector<Index>{8, 4} : std::vector<Index>{4, 8};
  const Index native = std::clamp<Index>(device.vector_width, 4, 16);
  return {native, native == 16 ? 8 : 2 * native};
}

void convert(Plan& plan, Address source, Address result, Index elements, bool accumulate) {
  launch_map(plan, "convert", "convert", {source.type, result.type}, elements,
             map_widths(plan.device())[0], int32(accumulate), source, result);
}

Address converted(Plan& plan, Address source, Index elements, DataType type) {
  if (!source || source.type == type) return source;
  const Address copy = plan.allocate(elements, type);
  convert(plan, source, copy, elements);
  return copy;
}

void combine(Plan& plan, const Combination& combination, Index width) {
  const auto& [elements, a, b, result, again, accumulate, sign, scale, factor] = combination;
  const CallScalar one{0, [](Number) { return std::bit_cast<std::uint32_t>(1.0F); }};
  launch_map(plan, "elementwise", "combine", {a.type}, elements, width, scale.value_or(one), sign,
             int32(accumulate), factor, a, b, result, again);
}

shared::Activation packed(const Activation& activation) {
  static_assert(shared::KINDS == names<Activation::Kind>.size());
  return {static_cast<Index>(activation.kind), activation.alpha, activation.beta};
}

void activate(Plan& plan, const Mapping& mapping, Address input, Address output) {
  launch_map(plan, "activate", "activate_forward", {input.type, output.type}, mapping.elements,
             mapping.width, packed(mapping.activation), int32(mapping.accumulate), input, output);
}

void activation_gradient(Plan& plan, const Mapping& mapping, Address grad_output, Address point,
                         Address grad_input) {
  launch_map(plan, "activate", "activate_backward", {grad_output.type, grad_input.type},
             mapping.elements, mapping.width, packed(mapping.activation), int32(mapping.accumulate),
             grad_output, point, grad_input);
}

}  // namespace kernpick::detail

// The map core: the same function of every element, a vector to a work-item.
#pragma once

#include <string>
#include <vector>

#include <kernpick/activation.hpp>

#include "cores/reduce.hpp"
#include "plan/family.hpp"

namespace kernpick::detail::shared {
#include "lib/activation.h"
}

namespace kernpick::detail {

// The vector widths worth a trial, the most promising first.
std::vector<Index> map_widths(const Device& device, DataType type = DataType::float32);

// The candidates of a family on this core: one for each width.
template <class Job, void (*add_steps)(Plan&, const Job&, Index width)>
CandidateList<Job> at_each_width(const Job& tuned, const Target& target) {
  // An optimiser's weights and state, which are float32, outweigh its gradients.
  const auto result = std::ranges::find_if(tuned.tensors, &Tensor::is_result);
  const DataType type = result->shape.count() > 1 ? result->type : tuned.type;
  CandidateList<Job> candidates;
  for (const Index width : map_widths(target.device, type)) {
    candidates.list.push_back(
        {std::to_string(width), candidates.list.empty(),
         [width](Plan& plan, const Job& job) { add_steps(plan, job, width); }});
  }
  return candidates;
}

// The width that stands for a map kernel's plain reference.
inline constexpr Index reference_width = 1;

// The families of an operation that is one map kernel.
template <class Job, void (*add_steps)(Plan&, const Job&, Index width)>
std::vector<Family<Job>> map_families(Direction /*direction*/) {
  const auto reference = [](const Job&, const Target&) -> CandidateList<Job> {
    return {
        {{"", true, [](Plan& plan, const Job& job) { add_steps(plan, job, reference_width); }}}};
  };
  return {{"map", at_each_width<Job, add_steps>}, {reference_name, reference}};
}

// Launches a kernel of map/`file`.cl at a width, or of reference/`file`.cl. The count of elements
// is its first value.
template <class... Values>
void launch_map(Plan& plan, const std::string& file, const char* kernel, const Storage& storage,
                Index elements, Index width, const Values&... values) {
  const Grid grid = Grid::covering(ceil_div(elements, width), small_group(plan.device()));
  if (width == reference_width) {
    return plan.launch_in_pieces(Program{"reference/" + file + ".cl"}.storing(storage), kernel,
                                 grid, grid.group_size, int32(elements), values...);
  }
  plan.launch(Program{"map/" + file + ".cl", {{"WIDTH", width}}}.storing(storage), kernel, grid,
              int32(elements), values...);
}

// Into a tensor of another type, or of the same.
void convert(Plan& plan, Address source, Address result, Index elements, bool accumulate = false);

// A copy in scratch; or the source itself, if it has that type.
Address converted(Plan& plan, Address source, Index elements, DataType type);

// scale * factor * (a + sign * b), into each result that is set.
struct Combination {
  Index elements;
  Address a, b, result, again{};
  bool accumulate = false;
  float sign = 1;
  std::optional<CallScalar> scale{};  // else 1
  Address factor{};                   // one float32; else 1
};

void combine(Plan& plan, const Combination& combination, Index width);

shared::Activation packed(const Activation& activation);

struct Mapping {
  Activation activation;
  Index elements = 0;
  bool accumulate = false;
  Index width = 0;
};

void activate(Plan& plan, const Mapping& mapping, Address input, Address output);

// `point` is the activation's input for GELU, SiLU and hard swish, and its output for the others.
void activation_gradient(Plan& plan, const Mapping& mapping, Address grad_output, Address point,
                         Address grad_input);

}  // namespace kernpick::detail

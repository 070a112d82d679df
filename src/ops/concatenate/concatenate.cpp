#include <kernpick/ops/concatenate.hpp>

#include <utility>

#include "cores/map.hpp"
#include "ops/definition.hpp"

namespace kernpick::detail::shared {
#include "map/concatenate.h"
}

namespace kernpick {
namespace detail {
namespace {

using PartsJob = Job<Concatenate>;
constexpr std::size_t most_parts = Concatenate::most_parts;
static_assert(shared::MOST_PARTS == most_parts);

std::string_view part_name(std::size_t part) {
  static const auto& names = *[] {
    auto* all = new std::array<std::string, most_parts>;
    for (std::size_t i = 0; i < most_parts; ++i) (*all)[i] = fmt::format("part_{}", i);
    return all;
  }();
  return names.at(part);
}

// The sum over the parts of their room in the whole, in so many elements each.
Index units_of(const Concatenate& op, Index unit) {
  Index units = 0;
  for (const Index size : op.sizes) units += ceil_div(std::max(size, op.padded_size), unit);
  return units;
}

void add_steps(Plan& plan, const PartsJob& job) {
  const Concatenate& op = job.op;
  const Grid grid{units_of(op, shared::ELEMENTS_IN_A_GROUP),
                  plan.device().is_cpu ? 1 : small_group(plan.device())};
  [&]<std::size_t... part>(std::index_sequence<part...>) {
    const shared::Parts parts{{(part < op.sizes.size() ? op.sizes[part] : 0)...}, op.padded_size};
    plan.launch(Program{"map/concatenate.cl"}.storing({job.type}), "concatenate", grid, parts,
                int32(!job.is_forward()), job["whole"], job[part_name(part)]...);
  }
  (std::make_index_sequence<most_parts>{});
}

void add_reference(Plan& plan, const PartsJob& job) {
  Address in_whole = job["whole"];
  for (std::size_t index = 0; const Index size : job.op.sizes) {
    const Address part = job[part_name(index++)];
    const Index room = std::max(size, job.op.padded_size);
    const auto copy = [&](Index elements, Address from, Address to) {
      launch_map(plan, "concatenate", "copy_part", {job.type}, elements, reference_width,
                 int32(size), from, to);
    };
    job.is_forward() ? copy(room, part, in_whole) : copy(size, in_whole, part);
    in_whole = in_whole + room;
  }
}

std::vector<Family<PartsJob>> families(Direction /*direction*/) {
  return {{"map", always<PartsJob, add_steps>}, {reference_name, always<PartsJob, add_reference>}};
}

void require_valid(const Concatenate& op, Direction /*direction*/) {
  if (op.sizes.size() > most_parts)
    refuse("sizes has {} parts, and 1 to {} are needed", op.sizes.size(), most_parts);
}

std::vector<Tensor> tensors_of(const PartsJob& job, Precision /*precision*/) {
  const auto tensor = [](std::string_view name, Index size, bool is_written) {
    return is_written ? writes(name, {size}, {}) : reads(name, {size});
  };
  const Axes& sizes = job.op.sizes;
  std::vector<Tensor> tensors{
      tensor("whole", units_of(job.op, 1), job.is_forward()).in_part_if(!job.is_forward())};
  for (std::size_t part = 0; part < most_parts; ++part) {
    const bool exists = part < sizes.size();
    tensors.push_back(tensor(part_name(part), exists ? sizes[part] : 1, !job.is_forward())
                          .only_if(exists, Tensor::Use::forbidden));
  }
  return tensors;
}

Fields fields_of(Concatenate& op) {
  Field sizes = varying(required("sizes", &op.sizes));
  sizes.is_a_list = true;
  return {sizes, varying({"padded_size", &op.padded_size, 0}), {"type", &op.type}};
}

Definition<Concatenate> definition() {
  using Args = Concatenate::ForwardArgs;
  Members<Args> members{{{"whole", &Args::whole}}};
  for (std::size_t part = 0; part < most_parts; ++part) members.parts.push_back(part_name(part));
  return {.name = "concatenate",
          .fields = fields_of,
          .forward = arguments_of(members),
          .backward = arguments_of(members),
          .require_valid = require_valid,
          .tensors = tensors_of,
          .flops = [](const PartsJob& job) { return units_of(job.op, 1); },
          .families = families,
          .examples = {"sizes=3x4099x1x67 padded_size=64"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Concatenate::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Concatenate::whole_bytes() const { return detail::tensor_bytes(*this, "whole"); }

std::ostream& operator<<(std::ostream& out, const Concatenate& op) {
  return detail::print(out, op);
}

}  // namespace kernpick

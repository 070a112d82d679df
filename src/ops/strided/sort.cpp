#include <kernpick/ops/sort.hpp>

#include "cores/strided/sort.hpp"
#include "ops/strided/operands.hpp"
#include "plan/names.hpp"

namespace kernpick::detail::shared {
#include "strided/ordering.h"
}

namespace kernpick {
namespace detail {
namespace {

using SortJob = Job<Sort>;

enum Tensors : std::size_t { of_input, of_indices };

struct Lines {
  explicit Lines(const SortJob& job)
      : others(joint_axes(job.op.input.sizes,
                          {strided(job, "input").shape, strided(job, "indices").shape})),
        along(take_axis(others, axis_of(job.op.input.sizes, job.op.axis))),
        items(count_of(others) * along.size) {}

  JointAxes others;
  JointAxis along;
  Index items;
};

void add_steps(Plan& plan, const SortJob& job) {
  const auto [others, along, items] = Lines{job};
  const Address input = job["input"], indices = job["indices"];
  const shared::Ordering ordering{
      packed(merged(others)), divisor(along.size), packed(along),    items,
      type_code(input),       type_code(indices),  job.op.descending};
  const Program program = strided_program("strided/ordering.cl", false, plan.device());
  const Grid grid = Grid::covering(items, small_group(plan.device()));
  Address earlier, sorted;
  for (int round = 0; round < (input.type == DataType::int64 ? 2 : 1); ++round) {
    earlier = sorted;
    const Address keys = plan.allocate(items, DataType::int64);
    plan.launch(program, "make_keys", grid, ordering, input, earlier, keys);
    sorted = sort_keys(plan, keys, count_of(others), along.size);
  }
  plan.launch(program, "give_indices", grid, ordering, earlier, sorted, indices);
}

void add_reference(Plan& plan, const SortJob& job) {
  const Lines lines{job};
  const Address input = job["input"], indices = job["indices"];
  const auto exchange = [&](Index partner_bits) {
    plan.launch(strided_program("reference/sort.cl", !is_floating(input.type), plan.device()),
                "exchange", Grid::covering(lines.items, small_group(plan.device())),
                int32(lines.items), int32(lines.along.size), int32(partner_bits),
                int32(lines.along.strides[of_input]), int32(lines.along.strides[of_indices]),
                int32(job.op.descending), plainly(lines.others, of_input, input), input,
                plainly(lines.others, of_indices, indices), indices);
  };
  exchange(0);
  // Each merge starts by mirroring, so that every exchange goes one way and any length will do.
  for (Index run = 1; run < lines.along.size; run *= 2) {
    exchange(2 * run - 1);
    for (Index distance = run / 2; distance > 0; distance /= 2) exchange(distance);
  }
}

std::vector<Tensor> tensors_of(const SortJob& job, Precision /*precision*/) {
  const Sort& op = job.op;
  axis_of(op.input.sizes, op.axis);
  const DataType type = op.indices.type.value_or(DataType::int64);
  if (type != DataType::int32 && type != DataType::int64)
    refuse("indices_type is {}, and int32 or int64 is needed", name_of(type));
  return {reads_any("input", op.input, op.type),
          writes("indices", shape_of("indices", op.indices, op.input.sizes), {}).of_type(type)};
}

Fields fields_of(Sort& op) {
  return strided_fields({{"axis", &op.axis}, {"descending", &op.descending}},
                        {{"input", "input_strides", "input_type", &op.input, true},
                         {"indices", "indices_strides", "indices_type", &op.indices}},
                        &op.type);
}

Definition<Sort> definition() {
  using F = Sort::ForwardArgs;
  return {.name = "sort",
          .fields = fields_of,
          .forward = arguments_of<F>({{{"input", &F::input}, {"indices", &F::indices}}}),
          .tensors = tensors_of,
          .flops = [](const SortJob& job) { return strided(job, "input").shape.count(); },
          .families = strided_families<SortJob, add_steps, add_reference>,
          .examples = {"input=3x131x2 axis=1"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Sort::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::ostream& operator<<(std::ostream& out, const Sort& op) { return detail::print(out, op); }

}  // namespace kernpick

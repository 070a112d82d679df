#include <kernpick/ops/scan.hpp>

#include "ops/strided/operands.hpp"

namespace kernpick::detail::shared {
#include "strided/joins.h"
#include "strided/scan.h"
}  // namespace kernpick::detail::shared

namespace kernpick {
namespace detail {
namespace {

using ScanJob = Job<Scan>;

enum Tensors : std::size_t { of_input, of_output, of_totals, of_chunks };

struct Lines {
  explicit Lines(const ScanJob& job)
      : input(job["input"]),
        output(job["output"]),
        others(joint_axes(job.op.input.sizes,
                          {strided(job, "input").shape, strided(job, "output").shape})),
        along(take_axis(others, axis_of(job.op.input.sizes, job.op.axis))),
        multiplies(job.op.function == Scan::Function::product),
        of_integers(!is_floating(input.type) && !is_floating(output.type)) {}

  Address input, output;
  JointAxes others;
  JointAxis along;
  bool multiplies, of_integers;
};

// Finds each chunk's total, scans those, and then scans each chunk from the total before it.
void add_passes(Plan& plan, const Lines& lines) {
  const Device& device = plan.device();
  const Index step = lines.along.strides[of_input];
  // Short chunks fill a GPU, and keep neighbours in one cache line.
  const bool has_many_lines = std::abs(step) > 1 && count_of(lines.others) >= device.cores * 512;
  const Index chunk = device.is_cpu || has_many_lines ? 1024 : 16;
  const Index chunks = ceil_div(lines.along.size, chunk), reach = chunks > 1 ? chunk : 0;
  JointAxes axes = lines.others;
  axes.push_back({chunks, {reach * step, reach * lines.along.strides[of_output], 0, 1}});
  axes = in_memory_order(axes, of_input);
  make_dense(axes, of_totals);

  Lines totals = lines;
  totals.others.clear();
  for (const JointAxis& axis : axes) {
    const JointAxis in_place{axis.size, {axis.strides[of_totals], axis.strides[of_totals]}};
    (axis.strides[of_chunks] == 1 ? totals.along : totals.others.emplace_back()) = in_place;
  }
  const JointAxis along{1, {step, lines.along.strides[of_output], totals.along.strides[of_input]}};
  const shared::Scanning job{
      packed(axes),  count_of(axes),   lines.along.size,       chunk,
      packed(along), lines.multiplies, type_code(lines.input), type_code(lines.output)};
  const auto launch = [&](Address of_chunks, Address output) {
    plan.launch(strided_program("strided/scan.cl", lines.of_integers, device), "scan",
                Grid::covering(job.items, device.is_cpu ? 1 : small_group(device)), job,
                lines.input, of_chunks, output);
  };
  if (chunks == 1) return launch({}, lines.output);
  totals.input = totals.output =
      plan.allocate(job.items, lines.of_integers ? DataType::int64 : DataType::float32);
  launch(totals.input, {});
  add_passes(plan, totals);
  launch(totals.input, lines.output);
}

void add_steps(Plan& plan, const ScanJob& job) {
  Lines lines{job};
  if (job.op.reverse) {
    auto& steps = lines.along.strides;
    lines.input = lines.input + (lines.along.size - 1) * steps[of_input];
    lines.output = lines.output + (lines.along.size - 1) * steps[of_output];
    steps = {-steps[of_input], -steps[of_output]};
  }
  add_passes(plan, lines);
}

void add_reference(Plan& plan, const ScanJob& job) {
  const auto [input, output, others, along, multiplies, of_integers] = Lines{job};
  const Grid grid = Grid::covering(count_of(others), small_group(plan.device()));
  plan.launch_in_pieces(
      strided_program("reference/reduce.cl", of_integers, plan.device()), "scan", grid,
      grid.group_size * along.size, int32(count_of(others)), int32(along.size),
      int32(along.strides[of_input]), int32(along.strides[of_output]),
      multiplies ? shared::JOIN_PRODUCT : shared::JOIN_SUM, int32(job.op.reverse),
      plainly(others, of_input, input), input, plainly(others, of_output, output), output);
}

std::vector<Tensor> tensors_of(const ScanJob& job, Precision /*precision*/) {
  const Scan& op = job.op;
  const Index length = op.input.sizes[axis_of(op.input.sizes, op.axis)];
  const bool multiplies = op.function == Scan::Function::product;
  Tensor input = reads_any("input", op.input, op.type);
  if (multiplies) keep_near_one(input, length);
  return {input, writes("output", shape_of("output", op.output, op.input.sizes),
                        tolerance_of_totals(length, multiplies))
                     .of_type(op.output.type.value_or(type_of_sums(input.type)))
                     .or_in_place()};
}

Fields fields_of(Scan& op) {
  static constexpr auto functions = std::to_array<std::string_view>({"sum", "product"});
  return strided_fields(
      {{"function", Choice{&op.function, functions}}, {"axis", &op.axis}, {"reverse", &op.reverse}},
      {{"input", "input_strides", "input_type", &op.input, true},
       {"output", "output_strides", "output_type", &op.output}},
      &op.type);
}

Definition<Scan> definition() {
  using F = Scan::ForwardArgs;
  return {.name = "scan",
          .fields = fields_of,
          .forward = arguments_of<F>({{{"input", &F::input}, {"output", &F::output}}}),
          .tensors = tensors_of,
          .flops = [](const ScanJob& job) { return strided(job, "input").shape.count(); },
          .families = strided_families<ScanJob, add_steps, add_reference>,
          .examples = {"axis=1 input=3x1031x2"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Scan::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

Axes Scan::output_sizes() const { return detail::sizes_of_output(*this); }
std::size_t Scan::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Scan& op) { return detail::print(out, op); }

}  // namespace kernpick

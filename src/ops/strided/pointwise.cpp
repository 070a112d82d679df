#include <kernpick/ops/pointwise.hpp>

#include <algorithm>

#include "ops/strided/functions.hpp"
#include "ops/strided/operands.hpp"

namespace kernpick::detail::shared {
#include "strided/pointwise.h"
}

namespace kernpick {
namespace detail {
namespace {

using Function = Pointwise::Function;
using PointwiseJob = Job<Pointwise>;

constexpr std::size_t of_output = 3;
constexpr std::array input_names{"a", "b", "c"};

std::array<const Strided*, 3> inputs_of(const Pointwise& op) { return {&op.a, &op.b, &op.c}; }

DataType input_type(const Pointwise& op, int input) {
  const bool is_condition = op.function == Function::where && input == 0;
  return inputs_of(op)[input]->type.value_or(is_condition ? DataType::boolean : op.type);
}

DataType output_type(const Pointwise& op) {
  const Formula& formula = formula_of(op.function);
  const bool must_be_real = formula.of_integers.empty() && !is_floating(op.type);
  return op.output.type.value_or(formula.kind == Formula::Kind::test ? DataType::boolean
                                 : must_be_real                      ? DataType::float32
                                                                     : op.type);
}

bool is_of_integers(const Pointwise& op) {
  for (int input = 0; input < formula_of(op.function).operands; ++input) {
    if (is_floating(input_type(op, input))) return false;
  }
  return !is_floating(output_type(op));
}

void require_valid(const Pointwise& op, Direction /*direction*/) {
  const Formula& formula = formula_of(op.function);
  for (int input = formula.operands; input < 3; ++input) {
    if (*inputs_of(op)[input] != Strided{})
      refuse("{} takes no operand {}", formula.name, input_names[input]);
  }
  if (formula.text(is_of_integers(op)).empty()) {
    refuse("{} {}", formula.name,
           is_of_integers(op) ? "needs a floating-point type" : "takes no floating-point type");
  }
  if (op.function == Function::bitwise_not && input_type(op, 0) == DataType::boolean)
    refuse("bitwise_not takes no booleans; use logical_not");
}

std::vector<Tensor> tensors_of(const PointwiseJob& job, Precision /*precision*/) {
  const Pointwise& op = job.op;
  std::vector<Tensor> tensors;
  Axes sizes = op.output.sizes;
  for (int input = 0; input < 3; ++input) {
    const Strided& operand = *inputs_of(op)[input];
    sizes = broadcast(sizes, operand.sizes);
    tensors.push_back(reads_any(input_names[input], operand, input_type(op, input))
                          .only_if(!operand.sizes.empty(), Tensor::Use::forbidden));
  }
  if (sizes.empty()) refuse("no operand has sizes, so the output needs some");
  tensors.push_back(writes("output", shape_of("output", op.output, sizes), roundings(16))
                        .of_type(output_type(op))
                        .or_in_place());
  return tensors;
}

JointAxes axes_of(const PointwiseJob& job) {
  const Shape output = strided(job, "output").shape;
  return joint_axes(sizes_of(output), {strided(job, "a").shape, strided(job, "b").shape,
                                       strided(job, "c").shape, output});
}

// Calls `launch` with the function and both words of each constant.
template <class Launch>
void with_constants(const PointwiseJob& job, Launch launch) {
  const auto word = [&, of_integers = is_of_integers(job.op)](const char* name, int shift) {
    return job.scalar(name, [=](Number given) {
      if (!of_integers) return std::bit_cast<std::uint32_t>(given.real);
      if (static_cast<float>(given.integer) != given.real)
        refuse(".{} is {}, and integers need a whole number", name, given.real);
      return static_cast<std::uint32_t>(given.integer >> shift);
    });
  };
  launch(static_cast<int>(job.op.function), word("a_value", 0), word("a_value", 32),
         word("b_value", 0), word("b_value", 32), word("c_value", 0), word("c_value", 32),
         word("alpha", 0), word("alpha", 32));
}

// The axis along which an input runs, if that is not the output's way.
JointAxis take_crossing(JointAxes& outer, const JointAxis& across) {
  const auto found = std::ranges::find_if(outer, [&](const JointAxis& axis) {
    return !std::ranges::equal(axis.strides, across.strides,
                               [](Index down, Index along) { return down != 1 || along <= 1; });
  });
  return found == outer.end() ? JointAxis{} : take_axis(outer, outer.end() - 1 - found);
}

void add_steps(Plan& plan, const PointwiseJob& job) {
  const Device& device = plan.device();
  const Address a = job["a"], b = job["b"], c = job["c"], output = job["output"];
  JointAxes outer = in_memory_order(axes_of(job), of_output);
  const JointAxis across = take_innermost(outer), down = take_crossing(outer, across);
  const Index rows = down.size > 1 ? 4 : 1;
  const Index width = rows > 1 ? rows : line_width(device, {a, b, c, output});
  const Index lines = ceil_div(across.size, width), row_blocks = ceil_div(down.size, rows);
  // A group then has a square.
  const Index band = rows > 1 ? std::min<Index>(lines, 16) : lines, bands = ceil_div(lines, band);
  const bool writes_vectors = across.strides[of_output] == 1 && output.is_aligned() &&
                              std::ranges::all_of(outer, [&](const JointAxis& axis) {
                                return axis.strides[of_output] % width == 0;
                              });
  const shared::Blocking blocking{.outer = packed(outer),
                                  .across = packed(across),
                                  .down = packed(down),
                                  .items = band * row_blocks * bands * count_of(outer),
                                  .columns = across.size,
                                  .rows = down.size,
                                  .is_spread = !device.is_cpu && rows == 1 && !writes_vectors,
                                  .band = divisor(band),
                                  .row_blocks = divisor(row_blocks),
                                  .bands = divisor(bands)};
  const bool of_integers = is_of_integers(job.op);
  const Program program =
      strided_program("strided/pointwise.cl", of_integers, device, width)
          .with({{"ROWS", rows},
                 {"A_TYPE", type_code(a)},
                 {"B_TYPE", type_code(b)},
                 {"C_TYPE", type_code(c)},
                 {"OUTPUT_TYPE", type_code(output)},
                 {"FORMULAS", formula_cases(of_integers, &formula_of(job.op.function))}});
  with_constants(job, [&](const auto&... constants) {
    plan.launch(program, "pointwise", Grid::covering(blocking.items, small_group(device)), blocking,
                constants..., a, b, c, output);
  });
}

void add_reference(Plan& plan, const PointwiseJob& job) {
  const Address a = job["a"], b = job["b"], c = job["c"], output = job["output"];
  const JointAxes axes = axes_of(job);
  const bool of_integers = is_of_integers(job.op);
  const Program program = strided_program("reference/pointwise.cl", of_integers, plan.device())
                              .with({{"FORMULAS", formula_cases(of_integers)}});
  const Grid grid = Grid::covering(count_of(axes), small_group(plan.device()));
  with_constants(job, [&](const auto&... constants) {
    plan.launch_in_pieces(program, "pointwise", grid, grid.group_size * Index{most_axes},
                          int32(count_of(axes)), constants..., plainly(axes, 0, a), a,
                          plainly(axes, 1, b), b, plainly(axes, 2, c), c,
                          plainly(axes, of_output, output), output);
  });
}

Fields fields_of(Pointwise& op) {
  return strided_fields({{"function", Choice{&op.function, function_names()}}},
                        {{"a", "a_strides", "a_type", &op.a},
                         {"b", "b_strides", "b_type", &op.b},
                         {"c", "c_strides", "c_type", &op.c},
                         {"output", "output_strides", "output_type", &op.output}},
                        &op.type);
}

constexpr Scalar constant(std::string_view name, Index in_trials) {
  const auto real = static_cast<float>(in_trials);
  return {.name = name,
          .is_real = true,
          .in_trials = {{{real, in_trials}, {-real, -in_trials}}},
          .is_constant = true};
}

Definition<Pointwise> definition() {
  using F = Pointwise::ForwardArgs;
  return {.name = "pointwise",
          .fields = fields_of,
          .forward = arguments_of<F>(
              {.tensors = {{"a", &F::a}, {"b", &F::b}, {"c", &F::c}, {"output", &F::output}},
               .scalars = {{constant("a_value", 3), &F::a_value},
                           {constant("b_value", 2), &F::b_value},
                           {constant("c_value", 4), &F::c_value},
                           {constant("alpha", 2), &F::alpha}}}),
          .require_valid = require_valid,
          .tensors = tensors_of,
          .flops = [](const PointwiseJob& job) { return strided(job, "output").shape.count(); },
          .families = strided_families<PointwiseJob, add_steps, add_reference>,
          .examples = {"function=multiply a=7x5x67 b=5x1", "a=37x21 a_strides=1x40"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Pointwise::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

Axes Pointwise::output_sizes() const { return detail::sizes_of_output(*this); }
std::size_t Pointwise::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Pointwise& op) { return detail::print(out, op); }

}  // namespace kernpick

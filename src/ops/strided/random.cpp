#include <kernpick/ops/random.hpp>

#include "ops/strided/operands.hpp"

namespace kernpick {
namespace detail {
namespace {

using RandomJob = Job<Random>;

// Calls `launch` with the kernels' PARAMETERS.
template <class Launch>
void with_parameters(const RandomJob& job, Launch launch) {
  launch(static_cast<int>(job.op.distribution), job.word("seed", 0), job.word("seed", 1),
         job.scalar("low"), job.scalar("high"), job.scalar("mean"), job.scalar("deviation"),
         job.scalar("probability"));
}

JointAxes axes_of(const RandomJob& job) {
  return joint_axes(job.op.output.sizes, {strided(job, "output").shape});
}

void add_steps(Plan& plan, const RandomJob& job) {
  constexpr Index numbers_of_a_counter = 4;
  const JointAxes axes = merged(axes_of(job));
  with_parameters(job, [&](const auto&... parameters) {
    plan.launch(
        strided_program("strided/random.cl", false, plan.device(), numbers_of_a_counter),
        "fill_randomly",
        Grid::covering(ceil_div(count_of(axes), numbers_of_a_counter), small_group(plan.device())),
        packed(axes), int32(count_of(axes)), type_code(job["output"]), parameters...,
        job["output"]);
  });
}

void add_reference(Plan& plan, const RandomJob& job) {
  const JointAxes axes = axes_of(job);
  const Grid grid = Grid::covering(count_of(axes), small_group(plan.device()));
  with_parameters(job, [&](const auto&... parameters) {
    plan.launch_in_pieces(strided_program("reference/random.cl", false, plan.device()),
                          "fill_randomly", grid, grid.group_size * Index{most_axes},
                          int32(count_of(axes)), parameters..., plainly(axes, 0, job["output"]),
                          job["output"]);
  });
}

std::vector<Tensor> tensors_of(const RandomJob& job, Precision /*precision*/) {
  const DataType type = job.op.output.type.value_or(job.type);
  if (job.op.distribution != Random::Distribution::bernoulli)
    require_floating_point("the type", type);
  return {writes("output", shape_of("output", job.op.output), roundings(32)).of_type(type)};
}

Fields fields_of(Random& op) {
  static constexpr auto distributions =
      std::to_array<std::string_view>({"uniform", "normal", "bernoulli"});
  return strided_fields({{"distribution", Choice{&op.distribution, distributions}}},
                        {{"output", "output_strides", "output_type", &op.output, true}}, &op.type);
}

constexpr Scalar real(std::string_view name, float in_trials,
                      void (*require_valid)(Number) = nullptr) {
  return {name, true, {{{in_trials}, {in_trials / 2}}}, require_valid};
}

Definition<Random> definition() {
  using F = Random::ForwardArgs;
  const auto of_deviation = [](Number given) { require_between(".deviation", given.real, 0); };
  const auto of_probability = [](Number given) {
    require_between(".probability", given.real, 0, 1);
  };
  return {.name = "random",
          .fields = fields_of,
          .forward = arguments_of<F>(
              {.tensors = {{"output", &F::output}},
               .scalars = {{random_seed, &F::seed},
                           {real("low", -1), &F::low},
                           {real("high", 2), &F::high},
                           {real("mean", 0.5F), &F::mean},
                           {real("deviation", 0.75F, of_deviation), &F::deviation},
                           {real("probability", 0.75F, of_probability), &F::probability}}}),
          .tensors = tensors_of,
          .flops = [](const RandomJob& job) { return strided(job, "output").shape.count(); },
          .families = strided_families<RandomJob, add_steps, add_reference>,
          .examples = {"distribution=normal output=7x331"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Random::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::ostream& operator<<(std::ostream& out, const Random& op) { return detail::print(out, op); }

}  // namespace kernpick

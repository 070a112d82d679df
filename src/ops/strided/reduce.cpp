#include <kernpick/ops/reduce.hpp>

#include <algorithm>
#include <bit>

#include "ops/strided/operands.hpp"

namespace kernpick::detail::shared {
#include "strided/joins.h"
#include "strided/reduce.h"
}  // namespace kernpick::detail::shared

namespace kernpick {
namespace detail {
namespace {

using ReduceJob = Job<Reduce>;
using enum shared::Map;
using enum shared::Join;

struct Recipe {
  shared::Map before;
  shared::Join join;
  shared::Map after;
};

// In the order of Reduce::Function.
constexpr auto function_names =
    std::to_array<std::string_view>({"sum", "product", "mean", "max", "min", "argmax", "argmin",
                                     "norm1", "norm2", "norm_inf", "sum_of_squares", "any", "all"});
constexpr std::array<Recipe, function_names.size()> recipes{{
    {MAP_NONE, JOIN_SUM, MAP_NONE},
    {MAP_NONE, JOIN_PRODUCT, MAP_NONE},
    {MAP_NONE, JOIN_SUM, MAP_MEAN},
    {MAP_NONE, JOIN_LARGEST, MAP_NONE},
    {MAP_REVERSED, JOIN_LARGEST, MAP_REVERSED},
    {MAP_NONE, JOIN_INDEX_OF_LARGEST, MAP_NONE},
    {MAP_REVERSED, JOIN_INDEX_OF_LARGEST, MAP_NONE},
    {MAP_MAGNITUDE, JOIN_SUM, MAP_NONE},
    {MAP_SQUARE, JOIN_SUM, MAP_ROOT},
    {MAP_MAGNITUDE, JOIN_LARGEST, MAP_NONE},
    {MAP_SQUARE, JOIN_SUM, MAP_NONE},
    {MAP_IS_NOT_ZERO, JOIN_LARGEST, MAP_NONE},
    {MAP_IS_ZERO, JOIN_LARGEST, MAP_IS_ZERO},
}};

Recipe recipe_of(const Reduce& op) { return recipes.at(static_cast<std::size_t>(op.function)); }

DataType output_type(const Reduce& op) {
  const auto [before, join, after] = recipe_of(op);
  const DataType input = op.input.type.value_or(op.type);
  if (join == JOIN_INDEX_OF_LARGEST) {
    const DataType type = op.output.type.value_or(DataType::int64);
    require_index_type("output_type", type);
    return type;
  }
  if (after == MAP_MEAN || after == MAP_ROOT) {
    const DataType type = op.output.type.value_or(is_floating(input) ? input : DataType::float32);
    require_floating_point("output_type", type);
    return type;
  }
  const bool is_test = before == MAP_IS_ZERO || before == MAP_IS_NOT_ZERO;
  return op.output.type.value_or(is_test                ? DataType::boolean
                                 : join == JOIN_LARGEST ? input
                                                        : type_of_sums(input));
}

Axes output_sizes_of(const Reduce& op) {
  Axes sizes = op.axes.empty() ? Axes(op.input.sizes.size(), 0) : op.input.sizes;
  for (const Index axis : op.axes) {
    if (std::exchange(sizes[axis_of(op.input.sizes, axis)], 0) == 0)
      refuse("axes has {} twice", axis);
  }
  std::ranges::replace(sizes, 0, 1);
  return sizes;
}

std::vector<Tensor> tensors_of(const ReduceJob& job, Precision /*precision*/) {
  const auto [before, join, after] = recipe_of(job.op);
  Tensor input = reads_any("input", job.op.input, job.op.type);
  const Shape output = shape_of("output", job.op.output, output_sizes_of(job.op));
  const Index terms = input.shape.count() / output.count();
  if (join == JOIN_PRODUCT) keep_near_one(input, terms);
  Tolerance tolerance =
      join == JOIN_LARGEST ? Tolerance{} : tolerance_of_totals(terms, join == JOIN_PRODUCT);
  if (after == MAP_MEAN) tolerance.absolute /= static_cast<double>(terms);
  return {input, writes("output", output, tolerance).of_type(output_type(job.op))};
}

enum Tensors : std::size_t { of_input, of_result };

// The second tensor of `reduced` counts its elements.
struct Reduction {
  explicit Reduction(const ReduceJob& job)
      : recipe(recipe_of(job.op)),
        input(job["input"]),
        output(job["output"]),
        of_integers(!is_floating(input.type) && !is_floating(output.type)) {
    for (const JointAxis& axis : joint_axes(
             job.op.input.sizes, {strided(job, "input").shape, strided(job, "output").shape}))
      (axis.strides[of_result] == 0 ? reduced : kept).push_back(axis);
    if (recipe.join == JOIN_INDEX_OF_LARGEST) make_dense(reduced, of_result);
    count = count_of(reduced);
  }

  Recipe recipe;
  Address input, output;
  bool of_integers;
  JointAxes kept, reduced;
  Index count;
  Address indices{};  // those of the input's elements, if an earlier pass has found them
};

// Whether the input runs along a reduced axis, rather than a kept one.
bool runs_along_reduced(const Reduction& job) {
  if (job.kept.empty() || job.reduced.empty()) return job.kept.empty();
  const Index kept = job.kept[0].strides[of_input], reduced = job.reduced[0].strides[of_input];
  return reduced > 0 && (kept == 0 || reduced < kept);
}

bool has_short_rows(Reduction job) {
  job.kept = in_memory_order(job.kept, of_input);
  job.reduced = in_memory_order(job.reduced, of_input);
  return !job.kept.empty() && runs_along_reduced(job) && count_of(job.reduced) <= 16;
}

JointAxis times(JointAxis axis, Index factor) {
  for (Index& stride : axis.strides) stride *= factor;
  return axis;
}

// How finely the work is shared out. The best guess is first.
struct Grain {
  const char* name;
  Index terms_per_lane, items_per_core;
  bool spreads = false;  // a work-item takes a line of rows, which suits rows of a few elements
};
constexpr auto grains = std::to_array<Grain>({{"spread", 16, 2048, true},
                                              {"", 16, 2048},
                                              {"more-lanes", 4, 2048},
                                              {"more-parts", 16, 8192}});

// How a pass shares out its work.
struct Sharing {
  Sharing(const Reduction& job, const Device& device, Index width, Index threads,
          const Grain& grain)
      : is_spread(grain.spreads && has_short_rows(job)),
        is_along(!is_spread && runs_along_reduced(job)) {
    const Index length =
        is_along && job.reduced.empty() ? 1 : (is_along ? job.reduced : job.kept)[0].size;
    const auto splits_a_vector = [&](const JointAxis& axis) {
      return axis.strides[of_input] % width != 0;
    };
    has_heads = !device.is_cpu && is_along && job.reduced.size() == 1 && length >= 16 * width &&
                job.reduced[0].strides[of_input] == 1 && !job.indices &&
                std::ranges::any_of(job.kept, splits_a_vector);
    lines = ceil_div(length, width) + (has_heads ? 1 : 0);
    teams = is_along ? count_of(job.kept) : count_of(job.kept) / length * lines;
    terms = is_along ? count_of(job.reduced) / length * lines : count_of(job.reduced);
    // A team costs barriers, so it is no larger than it must be to fill the device, or to read
    // whole cache lines. Across, a few teams lie side by side for that.
    const Index items = device.cores * (device.is_cpu ? 4 : grain.items_per_core);
    const Index wanted = std::max({terms / grain.terms_per_lane, items / teams, Index{8}});
    lanes =
        is_spread
            ? 1
            : floor_power_of_two(std::min(
                  {wanted, terms / 4, is_along ? threads : threads / std::min<Index>(lines, 32)}));
    // A lane's running sum must be short, and long enough to be worth a second pass.
    const Index longest = device.is_cpu && !is_along ? 256 : 1024;
    const bool is_quicker_than_a_launch = terms <= lanes * 32;
    const Index to_fill = is_quicker_than_a_launch ? 1 : items / (teams * lanes);
    const Index parts = std::max(std::min(to_fill, terms / (lanes * (device.is_cpu ? 256 : 8))),
                                 ceil_div(terms, lanes * longest));
    terms_per_part = round_up(ceil_div(terms, parts), lanes);
  }

  [[nodiscard]] Index parts() const { return ceil_div(terms, terms_per_part); }

  // The leading terms that are whole vectors, a fixed step apart and in the order of their indices.
  [[nodiscard]] Index regular_terms(const JointAxis& across, const JointAxes& outer,
                                    Index width) const {
    if (across.strides[of_input] != 1 || outer.size() > 1) return 0;
    if (outer.empty()) return is_along ? across.size / width - (has_heads ? 1 : 0) : terms;
    const bool is_in_order = !is_along || across.strides[of_result] <= 1;
    const bool is_whole =
        outer[0].strides[of_input] % width == 0 && (!is_along || across.size % width == 0);
    return is_in_order && is_whole ? terms : 0;
  }

  bool is_spread, is_along, has_heads;
  Index lines, teams, terms, lanes, terms_per_part;
};

class Passes {
 public:
  Passes(Plan& plan, const Reduction& job, const Grain& grain)
      : plan_(plan),
        grain_(grain),
        width_(
            line_width(plan.device(),
                       {job.input, job.of_integers ? Address{0, 0, DataType::int64} : Address{}})),
        threads_(plan.device().is_cpu ? 1 : small_group(plan.device())),
        program_(strided_program("strided/reduce.cl", job.of_integers, plan.device(), width_)
                     .with({{"INPUT_TYPE", type_code(job.input)},
                            {"JOIN", job.recipe.join},
                            {"THREADS", threads_}})) {}

  void add(const char* kernel, Reduction job) const {
    job.kept = in_memory_order(job.kept, of_input);
    job.reduced = in_memory_order(job.reduced, of_input);
    const Sharing sharing{job, plan_.device(), width_, threads_, grain_};
    const bool has_indices = job.recipe.join == JOIN_INDEX_OF_LARGEST;
    if (sharing.parts() == 1)
      return launch(kernel, job, sharing, has_indices ? Address{} : job.output,
                    has_indices ? job.output : Address{});

    const Index results = count_of(job.kept), partials = int32(results * sharing.parts());
    Reduction next = job;
    next.recipe.before = job.recipe.after = MAP_NONE;
    next.input = plan_.allocate(partials, job.of_integers ? DataType::int64 : DataType::float32);
    next.indices = has_indices ? plan_.allocate(partials, DataType::int32) : Address{};
    next.reduced = {{sharing.parts(), {results}}};
    make_dense(job.kept, of_result);
    make_dense(next.kept, of_input);
    launch(kernel, job, sharing, next.input, next.indices);
    add("reduce_parts", next);
  }

 private:
  void launch(const char* kernel, Reduction job, const Sharing& sharing, Address values,
              Address indices) const {
    const Index results = count_of(job.kept),
                groups = ceil_div(sharing.teams * sharing.lanes, threads_);
    const JointAxis inner = take_innermost(sharing.is_along ? job.reduced : job.kept);
    const JointAxis across = times(inner, sharing.is_spread ? sharing.lines : 1);
    const shared::Reducing reducing{
        .kept = packed(job.kept),
        .reduced = packed(job.reduced),
        .across = packed(across),
        .between = packed(times(inner, sharing.is_spread || sharing.lines == 1 ? 1 : width_)),
        .is_along = sharing.is_along,
        .length = across.size,
        .is_spread = sharing.is_spread,
        .lines = divisor(sharing.lines),
        .teams = sharing.teams,
        .lane_bits = std::countr_zero(static_cast<std::uint64_t>(sharing.lanes)),
        .groups_per_part = divisor(groups),
        .terms = sharing.terms,
        .terms_per_part = sharing.terms_per_part,
        .part_stride = results,
        .regular_terms = job.indices ? 0 : sharing.regular_terms(across, job.reduced, width_),
        .has_heads = sharing.has_heads,
        .before = job.recipe.before,
        .after = job.recipe.after,
        .count = job.count,
        .values_type = type_code(values),
        .indices_type = type_code(indices)};
    plan_.launch(program_, kernel, {groups * sharing.parts(), threads_}, reducing, job.input,
                 job.indices, values, indices);
  }

  Plan& plan_;
  Grain grain_;
  Index width_, threads_;
  Program program_;
};

// They share a program. Only large reductions repay a race.
CandidateList<ReduceJob> strided_candidates(const ReduceJob& tuned, const Target& target) {
  const bool is_large = strided(tuned, "input").shape.count() >= 1 << 22;
  CandidateList<ReduceJob> candidates;
  for (const Grain& grain : grains) {
    if (grain.spreads && !has_short_rows(Reduction{tuned})) continue;
    const auto add_steps = [grain](Plan& plan, const ReduceJob& job) {
      const Reduction reduction{job};
      Passes{plan, reduction, grain}.add("reduce_input", reduction);
    };
    candidates.list.push_back({grain.name, is_large || candidates.list.empty(), add_steps});
    if (target.device.is_cpu && !grain.spreads) break;  // the rest differ only on a GPU
  }
  return candidates;
}

void add_reference(Plan& plan, const ReduceJob& given) {
  const Reduction job{given};
  const Index group = plan.device().is_cpu ? 1 : small_group(plan.device());
  const Index lanes = job.count > 16 * group ? group : 1, results = count_of(job.kept);
  plan.launch_in_pieces(strided_program("reference/reduce.cl", job.of_integers, plan.device()),
                        "reduce", Grid::covering(results * lanes, group), job.count * group / lanes,
                        int32(results), int32(lanes), plainly(job.reduced, of_input, job.input),
                        int32(job.count), job.recipe.before, job.recipe.join, job.recipe.after,
                        plainly(job.kept, of_input, job.input), job.input,
                        plainly(job.kept, of_result, job.output), job.output);
}

std::vector<Family<ReduceJob>> families(Direction /*direction*/) {
  return {{"strided", strided_candidates}, {reference_name, always<ReduceJob, add_reference>}};
}

Fields fields_of(Reduce& op) {
  return strided_fields({{"function", Choice{&op.function, function_names}}, {"axes", &op.axes}},
                        {{"input", "input_strides", "input_type", &op.input, true},
                         {"output", "output_strides", "output_type", &op.output}},
                        &op.type);
}

Definition<Reduce> definition() {
  using F = Reduce::ForwardArgs;
  return {.name = "reduce",
          .fields = fields_of,
          .forward = arguments_of<F>({{{"input", &F::input}, {"output", &F::output}}}),
          .tensors = tensors_of,
          .flops = [](const ReduceJob& job) { return strided(job, "input").shape.count(); },
          .families = families,
          .examples = {"axes=0x2 input=7x5x67", "function=argmax axes=0 input=4099x3",
                       "function=argmin axes=1 input=5x1031"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Reduce::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

Axes Reduce::output_sizes() const { return detail::sizes_of_output(*this); }
std::size_t Reduce::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Reduce& op) { return detail::print(out, op); }

}  // namespace kernpick

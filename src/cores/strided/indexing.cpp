#include "cores/strided/indexing.hpp"

#include <algorithm>

#include "cores/strided/sort.hpp"

namespace kernpick::detail::shared {
#include "strided/indexing.h"
}

namespace kernpick::detail {
namespace {

enum Tensors : std::size_t { of_input, of_indices, of_output, of_positions };

constexpr Address report{Address::bad_index};
constexpr Index places_in_a_trial = 64;

// The indexed axis has the indices' positions, and the other axes make the lines.
struct Lines {
  Lines(const Indexing& job, Tensors indexed) {
    const StridedTensor& named = indexed == of_input ? job.input : job.output;
    const Dimension places = named.shape.dimensions().at(job.axis);
    Axes sizes = sizes_of(job.output.shape);
    if (indexed == of_output) {
      sizes[job.axis] =
          std::max(sizes_of(job.input.shape)[job.axis], sizes_of(job.indices.shape)[job.axis]);
    }
    others = joint_axes(sizes, {job.input.shape, job.indices.shape, job.output.shape});
    positions = take_axis(others, job.axis);
    axis = {places.size, positions.strides.at(indexed), job.counts_from_the_end ? -places.size : 0,
            job.skipped, type_code(job.indices.base)};
  }

  JointAxes others;
  JointAxis positions;
  shared::Indexed axis{0, 0, 0, 0, 0};
};

bool is_of_integers(const Indexing& job) {
  return !is_floating(job.input.base.type) && !is_floating(job.output.base.type);
}

Index width_for(const Plan& plan, const Indexing& job) {
  return line_width(plan.device(), {job.input.base, job.output.base});
}

// With a work-item to each vector of `across`, at each place of `outer`.
template <class... Values>
void launch(Plan& plan, const char* kernel, const Indexing& job, const Lines& lines,
            const JointAxis& across, const JointAxes& outer, const Values&... values) {
  const Index width = width_for(plan, job), vectors = ceil_div(across.size, width);
  const Index items = vectors * count_of(outer);
  const Program program =
      strided_program("strided/indexing.cl", is_of_integers(job), plan.device(), width)
          .with({{"INPUT_TYPE", type_code(job.input.base)},
                 {"OUTPUT_TYPE", type_code(job.output.base)}});
  plan.launch(program, kernel, Grid::covering(items, small_group(plan.device())),
              shared::Indexing{packed(outer), packed(across), items, across.size, divisor(vectors),
                               lines.axis, job.accumulate},
              values...);
}

void launch_reference(Plan& plan, const char* kernel, const Indexing& job, const Lines& lines,
                      Index terms) {
  const Index group = small_group(plan.device());
  const auto& steps = lines.positions.strides;
  plan.launch_in_pieces(
      strided_program("reference/indexing.cl", is_of_integers(job), plan.device()), kernel,
      Grid::covering(count_of(lines.others) * lines.positions.size, group), group * terms,
      int32(count_of(lines.others)), int32(lines.positions.size), lines.axis,
      int32(steps[of_input]), int32(steps[of_indices]), int32(steps[of_output]),
      int32(job.accumulate), plainly(lines.others, of_input, job.input.base), job.input.base,
      plainly(lines.others, of_indices, job.indices.base), job.indices.base,
      plainly(lines.others, of_output, job.output.base), job.output.base, report);
}

}  // namespace

void add_gather(Plan& plan, const Indexing& job) {
  const Lines lines{job, of_input};
  JointAxes axes = lines.others;
  axes.push_back(lines.positions);
  axes.back().strides[of_input] = 0;
  axes = in_memory_order(axes, of_output);
  const JointAxis across = take_innermost(axes);
  launch(plan, "gather", job, lines, across, axes, job.input.base, job.indices.base,
         job.output.base, report);
}

void add_scatter(Plan& plan, const Indexing& job) {
  const Lines lines{job, of_output};
  const Index positions = lines.positions.size;
  // Lines that have the same indices share their keys.
  JointAxes sharing, own{{positions, {0, 1, 0, 1}}};
  JointAxes keying{{positions, {lines.positions.strides[of_indices], 1, 0, 1}}};
  for (JointAxis axis : in_memory_order(lines.others, of_output)) {
    if (axis.strides[of_indices] == 0) {
      sharing.push_back(axis);
      continue;
    }
    const Index stride_of_keys = count_of(keying);
    keying.push_back(
        {axis.size, {std::exchange(axis.strides[of_indices], stride_of_keys), stride_of_keys}});
    own.push_back(axis);
  }
  const Address keys = plan.allocate(int32(count_of(keying)), DataType::int64);
  launch(plan, "make_keys", job, lines, {}, keying, job.indices.base, keys, report);
  const Address sorted = sort_keys(plan, keys, count_of(keying) / positions, positions);

  const JointAxis across = take_innermost(sharing);
  own.insert(own.end(), sharing.begin(), sharing.end());
  launch(plan, "scatter", job, lines, across, own, int32(positions),
         int32(lines.positions.strides[of_input]), job.input.base, sorted, job.output.base);
}

void add_gather_reference(Plan& plan, const Indexing& job) {
  launch_reference(plan, "gather", job, {job, of_input}, most_axes);
}

void add_scatter_reference(Plan& plan, const Indexing& job) {
  const Lines lines{job, of_output};
  launch_reference(plan, "scatter", job, lines,
                   std::min(lines.positions.size, 16 * places_in_a_trial));
}

Values trial_indices(Index places) {
  // A float holds no larger whole number, and a trial's integers are rounded down.
  const auto end = static_cast<float>(std::min<Index>(places, 1 << 22));
  return {
      .low = std::max<float>(end - places_in_a_trial, 0), .high = end - 0.5F, .now_and_then = 0};
}

}  // namespace kernpick::detail

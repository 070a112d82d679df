#include "ops/resampling/resampling.hpp"

#include <algorithm>

#include "ops/rules.hpp"

namespace kernpick::detail {
namespace {

using Side = shared::Int Resampling::Axis::*;
constexpr Side input_side = &Resampling::Axis::input, output_side = &Resampling::Axis::output;

shared::Resampling packed(const Resampling& job) {
  const auto strides = [&](Side side) {
    const Shape shape = job.shape(side);
    const std::vector<Dimension>& of = shape.dimensions();
    return packed(JointAxis{1, {of[0].stride, of[1].stride, of[3].stride}});
  };
  return {job.axes[0],   job.axes[1],         job.axes[2],          job.batch,
          job.channels,  strides(input_side), strides(output_side), job.counts_padding,
          job.accumulate};
}

Program program_for(const char* file, const Plan& plan, const Resampling& job, Index width) {
  return strided_program(file, false, plan.device(), width)
      .with({{"SPAN", job.spans}, {"IS_MAX", job.is_max}, {"TYPE", static_cast<Index>(job.type)}});
}

// Calls `launch` with the kernel's name, the side that it writes, and its tensors.
template <class Launch>
void with_tensors(const Resampling& job, Launch launch) {
  if (job.is_forward())
    return launch("forward", output_side, job["input"], job["output"], job["indices"]);
  launch("backward", input_side, job["grad_output"], job["grad_input"], job["indices"]);
}

}  // namespace

Resampling::Axis Resampling::sliding(std::string_view name, Index input, Index window,
                                     Index padding, Index stride, Index dilation, bool ceil_mode) {
  if (2 * padding > window)
    refuse("padding.{} is {}, and at most half the window ({}) is allowed", name, padding, window);
  const Index padded = input + 2 * padding, reach = (window - 1) * dilation + 1;
  require_at_least(fmt::format("the padded input's {}", name), padded, 1);
  const Index room = ceil_mode ? padded + stride - 1 : padded;
  if (reach > room)
    refuse("window is larger than the padded input: its {} is {}, and at most {} fits", name, reach,
           room);
  const Index last_start = std::min(room - reach, input + padding - 1),
              windows = last_start / stride + 1;
  require_at_least(fmt::format("the {} that the windows cover", name),
                   (windows - 1) * stride + reach, 1);
  return {input, windows, window, padding, stride, dilation, 1, 0};
}

Shape Resampling::shape(Side side) const {
  return Shape::images(batch, channels, volume({axes[0].*side, axes[1].*side}), axes[2].*side,
                       layout);
}

void add_resampling(Plan& plan, const Resampling& job) {
  // In NCHW a line's channels lie far apart, and only share the work of finding their spans.
  const bool is_channels_last = job.layout == Layout::nhwc;
  const Index width = is_channels_last ? line_width(plan.device(), {Address{0, 0, job.type}}) : 4;
  with_tensors(job, [&](const char* kernel, Side side, auto... tensors) {
    const auto& [z, y, x] = job.axes;
    JointAxes axes{{x.*side, {0, 1}}, {y.*side, {0, 0, 1}}, {z.*side, {0, 0, 0, 1}}};
    axes.insert(is_channels_last ? axes.begin() : axes.end(),
                {ceil_div(job.channels, width), {width}});
    const Index items = job.batch * count_of(axes);
    plan.launch(program_for("pool/resampling.cl", plan, job, width), kernel,
                Grid::covering(items, small_group(plan.device())), packed(job), packed(axes),
                int32(items), divisor(count_of(axes)), tensors...);
  });
}

void add_resampling_reference(Plan& plan, const Resampling& job) {
  with_tensors(job, [&](const char* kernel, Side side, auto... tensors) {
    const Grid grid = Grid::covering(job.shape(side).count(), small_group(plan.device()));
    Index terms = 16;
    for (const Resampling::Axis& axis : job.axes)
      terms = volume({terms, axis.window + ceil_div(axis.input, axis.output)}) + axis.output;
    plan.launch_in_pieces(program_for("reference/resampling.cl", plan, job, 0), kernel, grid,
                          volume({grid.group_size, terms}), packed(job), tensors...);
  });
}

}  // namespace kernpick::detail

// Each plane of the output is a 2-D convolution of the input's planes under the filter, once those
// are stacked as channels in scratch.
#include "cores/map.hpp"
#include "cores/strided/walk.hpp"
#include "ops/conv2d/convolution.hpp"
#include "ops/conv3d/volumes.hpp"

namespace kernpick::detail::shared {
#include "conv/volumes.h"
}

namespace kernpick::detail {
namespace {

enum Tensors : std::size_t { of_source, of_result, of_planes };

// As shared::PlaneCopy has them.
struct Depths {
  Index first_plane = 0, planes = 1, per_plane = 0;
  Index taps = 1, per_tap = 0, planes_per_tap = 0, stride = 1;
};

Program copying_program(const Device& device, Address from, Address to) {
  return strided_program("conv/volumes.cl", false, device, line_width(device, {from, to}))
      .with({{"FROM_TYPE", type_code(from)}, {"TO_TYPE", type_code(to)}});
}

void copy_planes(Plan& plan, Address from, Address to, JointAxes axes, bool accumulate,
                 const Depths& depths = {}) {
  axes = in_memory_order(axes, of_result);
  // A line must lie within one plane.
  const JointAxis across =
      !axes.empty() && axes[0].strides[of_planes] == 0 ? take_innermost(axes) : JointAxis{};
  const Index lines = ceil_div(across.size, line_width(plan.device(), {from, to})),
              items = lines * count_of(axes);
  plan.launch(
      copying_program(plan.device(), from, to), "copy_planes",
      Grid::covering(items, small_group(plan.device())),
      shared::PlaneCopy{packed(axes), packed(across), items, across.size, divisor(lines),
                        depths.first_plane, depths.planes, depths.per_plane, depths.taps,
                        depths.per_tap, depths.planes_per_tap, divisor(depths.stride), accumulate},
      from, to);
}

JointAxes reversed(JointAxes axes) {
  for (JointAxis& axis : axes) std::swap(axis.strides[of_source], axis.strides[of_result]);
  return axes;
}

// So many samples of a call. The pass has an image for each of their output's planes.
class Stacks {
 public:
  Stacks(const Volumes& job, Index samples)
      : job_(job),
        samples_(samples),
        in_(job.inputs()),
        out_(job.outputs()),
        pass_{job.direction,
              job.geometry,
              samples * job.z.output,
              {.type = job.type},
              {.type = job.type},
              {.type = job.type},
              {},
              1,
              false,
              job.layout} {
    pass_.geometry.channels *= job.z.filter;
    // Sums that are added to later stay float32.
    if (job.direction == Direction::backward) pass_.input.type = DataType::float32;
    if (job.direction == Direction::backprop_weights) pass_.weights.type = DataType::float32;
    if (job.bias && job.is_forward()) pass_.bias = job["bias"];
  }

  [[nodiscard]] const Pass& pass() const { return pass_; }

  // From the layer's filters to the pass's.
  [[nodiscard]] JointAxes filter_axes() const {
    const Images own = job_.filters(), stacked = pass_.filters();
    const Index taps = job_.geometry.taps();
    return {{own.count, {own.image_stride(), stacked.image_stride()}},
            {own.channels, {own.channel_stride(), per_channel() * stacked.channel_stride()}},
            {job_.z.filter, {taps * own.pixel_stride(), per_tap() * stacked.channel_stride()}},
            {taps, {own.pixel_stride(), stacked.pixel_stride()}}};
  }

  void add_steps(Plan& plan, Index first, Address weights, bool continues,
                 const AddSteps<Pass>& add_pass) const {
    const bool is_backward = job_.direction == Direction::backward;
    const Address input = job_[is_backward ? "grad_input" : "input"] + first * in_.image_stride();
    const Address output =
        job_[job_.is_forward() ? "output" : "grad_output"] + first * out_.image_stride();
    const bool copies_output = !out_.is_channels_last();
    const Plan::Scope scope{plan};
    Pass pass = pass_;
    pass.weights = weights;
    pass.input = plan.allocate(int32(pass.inputs().elements()), pass.input.type);
    // In NCHW it is rounded only when it is copied.
    pass.output = copies_output ? plan.allocate(pass.outputs().elements(),
                                                job_.is_forward() ? DataType::float32 : job_.type)
                                : output;
    pass.accumulate = job_.is_forward() ? job_.accumulate && !copies_output : continues;

    if (!is_backward) stack(plan, input, pass.input);
    if (copies_output && !job_.is_forward())
      copy_planes(plan, output, pass.output, output_axes(), false);
    add_pass(plan, pass);
    if (copies_output && job_.is_forward())
      copy_planes(plan, pass.output, output, reversed(output_axes()), job_.accumulate);
    if (is_backward) add_up_stacks(plan, pass.input, input);
  }

 private:
  // Among a group's stacked channels. They come in the order of the layer's own filters.
  [[nodiscard]] Index per_channel() const { return in_.is_channels_last() ? 1 : job_.z.filter; }
  [[nodiscard]] Index per_tap() const {
    return in_.is_channels_last() ? job_.geometry.channels : 1;
  }

  // From the layer's input to the stacks, without the axes of depth.
  [[nodiscard]] JointAxes input_axes() const {
    const Geometry& geometry = job_.geometry;
    const Images stacked = pass_.inputs();
    return {{samples_, {in_.image_stride(), job_.z.output * stacked.image_stride()}},
            {geometry.groups,
             {geometry.channels * in_.channel_stride(),
              pass_.geometry.channels * stacked.channel_stride()}},
            {geometry.channels, {in_.channel_stride(), per_channel() * stacked.channel_stride()}},
            {area(geometry.input()), {in_.pixel_stride(), stacked.pixel_stride()}}};
  }

  [[nodiscard]] JointAxes output_axes() const {
    const Images planes = pass_.outputs();
    return {{samples_, {out_.image_stride(), out_.image_stride()}},
            {out_.channels, {out_.channel_stride(), planes.channel_stride()}},
            {job_.z.output, {area(planes.size), planes.image_stride()}},
            {area(planes.size), {1, 1}}};
  }

  [[nodiscard]] Index input_plane() const {
    return area(job_.geometry.input()) * in_.pixel_stride();
  }

  void stack(Plan& plan, Address input, Address stacks) const {
    const Extent& z = job_.z;
    const Images stacked = pass_.inputs();
    JointAxes axes = input_axes();
    axes.push_back({z.output, {0, stacked.image_stride(), z.stride}});
    axes.push_back({z.filter, {0, per_tap() * stacked.channel_stride(), z.dilation}});
    copy_planes(plan, input, stacks, axes, false, {-z.padding, z.input, input_plane()});
  }

  void add_up_stacks(Plan& plan, Address stacks, Address input) const {
    const Extent& z = job_.z;
    const Images stacked = pass_.inputs();
    JointAxes axes = reversed(input_axes());
    axes.push_back({z.input, {0, input_plane(), 1}});
    copy_planes(plan, stacks, input, axes, job_.accumulate,
                {z.padding, z.output, stacked.image_stride(), z.filter,
                 per_tap() * stacked.channel_stride(), -z.dilation, z.stride});
  }

  const Volumes& job_;
  Index samples_;
  Images in_, out_;
  Pass pass_;
};

void add_slices(Plan& plan, const Volumes& job, Index slice, const AddSteps<Pass>& add_pass) {
  const Stacks whole{job, job.batch};
  const bool gives_weights = job.direction == Direction::backprop_weights;
  const Address weights = plan.allocate(job.filters().elements(), whole.pass().weights.type);
  if (!gives_weights) copy_planes(plan, job["weights"], weights, whole.filter_axes(), false);
  for (Index first = 0; first < job.batch; first += slice)
    Stacks{job, std::min(slice, job.batch - first)}.add_steps(plan, first, weights,
                                                              gives_weights && first > 0, add_pass);
  if (!gives_weights) return;
  copy_planes(plan, weights, job["grad_weights"], reversed(whole.filter_axes()), job.accumulate);
  if (job.bias)
    add_bias_gradient(plan, job.outputs(job["grad_output"]), job["grad_bias"], job.accumulate);
}

}  // namespace

std::vector<Family<Volumes>> stacked_families() {
  return families_on_passes<Volumes>(
      pass_families(),
      [](const Volumes& tuned) {
        return Stacks{tuned, tuned.batch}.pass();
      },
      [](Plan& plan, const Volumes& job, const AddSteps<Pass>& add_pass) {
        in_fewest_slices(plan, job.batch, [&](Plan& attempt, Index slice) {
          add_slices(attempt, job, slice, add_pass);
        });
      });
}

}  // namespace kernpick::detail

// The block loops fetch a volume's planes where they lie, with zeros around them. Each sample is a
// product of its own.
#include "cores/map.hpp"
#include "ops/conv2d/bounded.hpp"
#include "ops/conv2d/convolution.hpp"
#include "ops/conv3d/volumes.hpp"

namespace kernpick::detail {
namespace {

// With a row for each voxel, in scratch if they cannot be fetched from where they are.
Patches rows_of(Plan& plan, const Images& images) {
  const Index channels = images.channels;
  const View rows = View::dense(images.base, images.elements() / channels, channels, channels);
  return {patches_of(plan, rows, 1).base, channels,
          Reach::of_places(images.size.width, round_up(channels, piece_of(images.base.type)))};
}

Patches voxels_of(Plan& plan, const Images& volumes, Index planes) {
  Patches voxels = rows_of(plan, volumes);
  voxels.y = Reach::of_places(volumes.size.height / planes, voxels.x.size * voxels.x.step);
  voxels.image = Reach::of_places(planes, voxels.y.size * voxels.y.step);
  voxels.runs = {volumes.count, planes * voxels.image.step};
  return voxels;
}

// The filters are places along x, and all of their taps lie along y.
Patches filters_of(Plan& plan, const Volumes& job, Reach (*as)(Index, Index)) {
  const Images filters = job.filters(job["weights"]);
  Patches weights = rows_of(plan, filters);
  weights.y = as(area(filters.size), weights.x.step);
  weights.x = Reach::of_places(filters.count, weights.y.size * weights.y.step);
  return weights;
}

Patches under_filters(Patches voxels, const Extent& z, const Extent& y, const Extent& x) {
  voxels.image = under_filter(voxels.image, z);
  voxels.y = under_filter(voxels.y, y);
  voxels.x = under_filter(voxels.x, x);
  return voxels;
}

Patches input_patches(Plan& plan, const Volumes& job, const Images& inputs) {
  return under_filters(voxels_of(plan, inputs, job.z.input), job.z, job.geometry.y, job.geometry.x);
}

Destination voxels_by_channels(const Images& volumes, const Epilogue& epilogue) {
  return {View::dense(volumes.base, area(volumes.size), volumes.channels, volumes.channels),
          epilogue, volumes.count};
}

void add_forward(Plan& plan, const Volumes& job, const MainLoop& loop) {
  const Patches input = input_patches(plan, job, job.inputs(job["input"]));
  loop.multiply_blocks(
      plan, {BlockOperand::boxed(input, Along::depth),
             BlockOperand::boxed_along_x(filters_of(plan, job, Reach::of_taps), Along::depth),
             voxels_by_channels(
                 job.outputs(job["output"]),
                 {.bias = job["bias"], .bias_per_column = 1, .accumulate = job.accumulate})});
}

void add_backward(Plan& plan, const Volumes& job, const MainLoop& loop) {
  const auto mirrored = [](const Extent& axis) {
    return Extent{axis.output, axis.filter, axis.input, -axis.padding, 1, -axis.dilation};
  };
  const Patches gradients =
      under_filters(voxels_of(plan, job.outputs(job["grad_output"]), job.z.output), mirrored(job.z),
                    mirrored(job.geometry.y), mirrored(job.geometry.x));
  loop.multiply_blocks(
      plan, {BlockOperand::boxed(gradients, Along::depth),
             BlockOperand::boxed_along_x(filters_of(plan, job, Reach::of_places), Along::lines),
             voxels_by_channels(job.inputs(job["grad_input"]), {.accumulate = job.accumulate})});
}

// Adds the gradients of so many samples, from the first on, to float32 sums.
void add_samples(Plan& plan, const Volumes& job, Index first, Index samples, Address sums,
                 const MainLoop& loop) {
  const auto part_of = [&](Images volumes) {
    volumes.base = volumes.base + first * volumes.image_stride();
    volumes.count = samples;
    return volumes;
  };
  const Plan::Scope scope{plan};
  const Images filters = job.filters();
  const Index row = filters.image_stride();
  const View of_each =
      View::dense(plan.allocate(samples * filters.elements()), filters.count, row, row);
  const BlockOperand input = BlockOperand::boxed(
      input_patches(plan, job, part_of(job.inputs(job["input"]))), Along::lines);
  const Patches gradients = voxels_of(plan, part_of(job.outputs(job["grad_output"])), job.z.output);
  loop.multiply_blocks(plan,
                       {BlockOperand::boxed_like(input, gradients), input, {of_each, {}, samples}});
  sum_splits(plan, of_each.base, samples,
             {View::dense(sums, filters.count, row, row), {.accumulate = first > 0}});
}

void add_weights(Plan& plan, const Volumes& job, const MainLoop& loop) {
  const Index weights = job.filters().elements();
  const Address sums = plan.allocate(weights);
  in_fewest_slices(plan, job.batch, [&](Plan& attempt, Index slice) {
    for (Index first = 0; first < job.batch; first += slice)
      add_samples(attempt, job, first, std::min(slice, job.batch - first), sums, loop);
  });
  convert(plan, sums, job["grad_weights"], weights, job.accumulate);
  if (job.bias)
    add_bias_gradient(plan, job.outputs(job["grad_output"]), job["grad_bias"], job.accumulate);
}

void add_steps(Plan& plan, const Volumes& job, const MainLoop& loop) {
  if (job.is_forward()) return add_forward(plan, job, loop);
  (job.direction == Direction::backward ? add_backward : add_weights)(plan, job, loop);
}

// Of the right shape to rank the loops by.
Product typical_product(const Volumes& job) {
  const bool is_backward = job.direction == Direction::backward;
  const Images fetched = is_backward ? job.outputs() : job.inputs(),
               other = is_backward ? job.inputs() : job.outputs();
  const Index voxels = area(other.size),
              patch = area(job.filters().size) * round_up(fetched.channels, block_lines);
  const auto matrix = [&](Index rows, Index columns) {
    return View::dense({.type = job.type}, rows, columns, columns);
  };
  if (job.direction == Direction::backprop_weights)
    return {job.batch, matrix(other.channels, voxels), matrix(voxels, patch),
            matrix(other.channels, patch)};
  return {job.batch, matrix(voxels, patch), matrix(patch, other.channels),
          matrix(voxels, other.channels)};
}

bool can_be_fetched(const Volumes& job) {
  const Geometry& geometry = job.geometry;
  const bool is_backward = job.direction == Direction::backward;
  const Index channels = is_backward ? geometry.out_channels : geometry.channels;
  return is_narrow(job.type) && job.layout == Layout::nhwc && geometry.groups == 1 &&
         4 * channels >= block_depth(job.type) && job.z.stride == 1 &&
         (!is_backward || (geometry.y.stride == 1 && geometry.x.stride == 1));
}

}  // namespace

std::vector<CandidateFor<Volumes>> unstacked_candidates(const Volumes& tuned, const Target& target,
                                                        const MainLoopFamily& family) {
  if (!can_be_fetched(tuned)) return {};
  MainLoops loops = family.list(typical_product(tuned), target);
  std::erase_if(loops.list, [](const MainLoop& loop) { return !loop.multiply_blocks; });
  for (MainLoop& loop : loops.list) loop.name += "-unstacked";
  return candidates_on<Volumes>(loops, add_steps).list;
}

}  // namespace kernpick::detail

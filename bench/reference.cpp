#include "bench/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

namespace kernpick::benchmarks {
namespace {

using Index = std::int64_t;
using Indices = std::array<Index, 4>;

// The place of an element in a row-major tensor of these sizes, and the reverse.
Index flatten(const Indices& at, const Indices& sizes) {
  return (((((at[0] * sizes[1]) + at[1]) * sizes[2]) + at[2]) * sizes[3]) + at[3];
}

Indices unflatten(Index place, const Indices& sizes) {
  return {place / sizes[3] / sizes[2] / sizes[1], place / sizes[3] / sizes[2] % sizes[1],
          place / sizes[3] % sizes[2], place % sizes[3]};
}

// The indices that one element of a convolution's result sums over.
Indices summed_sizes(const Conv2d& op, Direction direction) {
  const Size2d output = op.output_size();
  if (direction == Direction::weights) return {1, op.batch, output.height, output.width};
  const Index channels = direction == Direction::forward ? op.in_channels : op.out_channels;
  return {1, channels / op.groups, op.filter.height, op.filter.width};
}

Index count_of(const Indices& sizes) { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }

// The input's pixel that a tap of the filter lies over, for one pixel of the output.
Size2d pixel_under(const Conv2d& op, const Indices& weights, const Indices& output) {
  return {(output[2] * op.stride.height) + (weights[2] * op.dilation.height) - op.padding.height,
          (output[3] * op.stride.width) + (weights[3] * op.dilation.width) - op.padding.width};
}

// One product of a convolution: the elements of the input, weights and output that it joins.
struct Term {
  Indices input;
  Indices weights;
  Indices output;
};

// The term of the result's element `at` that the summed indices name. Its pixels may be ones that
// do not exist, or that the filter does not join.
Term term_of(const Conv2d& op, Direction direction, const Indices& at, const Indices& summed) {
  const Index inputs = op.in_channels / op.groups;
  const Index outputs = op.out_channels / op.groups;
  const auto [_, i, y, x] = summed;
  if (direction == Direction::backward) {
    const Index channel = (at[1] / inputs * outputs) + i;
    const Index row = (at[2] + op.padding.height - (y * op.dilation.height)) / op.stride.height;
    const Index column = (at[3] + op.padding.width - (x * op.dilation.width)) / op.stride.width;
    return {at, {channel, at[1] % inputs, y, x}, {at[0], channel, row, column}};
  }
  const bool forward = direction == Direction::forward;
  const Indices weights = forward ? Indices{at[1], i, y, x} : at;
  const Indices output = forward ? at : Indices{i, at[0], y, x};
  const Size2d pixel = pixel_under(op, weights, output);
  const Index channel = (weights[0] / outputs * inputs) + weights[1];
  return {{output[0], channel, pixel.height, pixel.width}, weights, output};
}

bool inside(const Indices& at, const Indices& sizes) {
  return at[2] >= 0 && at[2] < sizes[2] && at[3] >= 0 && at[3] < sizes[3];
}

double exact(const Conv2d& op, Direction direction, const Tensors& tensors, Index place) {
  const Indices input{op.batch, op.in_channels, op.input.height, op.input.width};
  const Indices weights{op.out_channels, op.in_channels / op.groups, op.filter.height,
                        op.filter.width};
  const Indices output{op.batch, op.out_channels, op.output_size().height, op.output_size().width};
  const Operands<Indices> sizes = by_role(direction, input, weights, output);
  const Indices at = unflatten(place, sizes.result);
  const Indices summed = summed_sizes(op, direction);

  double sum = 0;
  for (Index i = 0; i < count_of(summed); ++i) {
    const Term term = term_of(op, direction, at, unflatten(i, summed));
    const bool joined =
        pixel_under(op, term.weights, term.output) == Size2d{term.input[2], term.input[3]};
    if (!joined || !inside(term.input, input) || !inside(term.output, output)) continue;
    const Operands<Indices> each = by_role(direction, term.input, term.weights, term.output);
    sum += double{tensors.first[flatten(each.first, sizes.first)]} *
           tensors.second[flatten(each.second, sizes.second)];
  }
  return sum;
}

double exact(const MatMul& op, Direction /*direction*/, const Tensors& tensors, Index place) {
  const auto [_, matrix, row, column] = unflatten(place, {1, op.batch, op.m, op.n});
  double sum = 0;
  for (Index i = 0; i < op.k; ++i) {
    const Index in_a = op.transpose_a ? (i * op.m) + row : (row * op.k) + i;
    const Index in_b = op.transpose_b ? (column * op.k) + i : (i * op.n) + column;
    sum += double{tensors.first[(matrix * op.m * op.k) + in_a]} *
           tensors.second[(matrix * op.k * op.n) + in_b];
  }
  return sum;
}

}  // namespace

double typical_result(const Workload& workload) {
  const auto* conv = std::get_if<Conv2d>(&workload.op);
  const Index length = conv != nullptr ? count_of(summed_sizes(*conv, workload.direction))
                                       : std::get<MatMul>(workload.op).k;
  return std::sqrt(static_cast<double>(length)) / 3;
}

double sampled_error(const Workload& workload, const Tensors& tensors,
                     std::span<const float> result) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (result.size() != workload.elements().result) return wrong;

  // Evenly spread, from the first element to the last.
  const Index samples = std::min<Index>(std::ssize(result), 1000);
  double largest = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const Index place = sample * (std::ssize(result) - 1) / std::max<Index>(samples - 1, 1);
    const double expected = std::visit(
        [&](const auto& op) { return exact(op, workload.direction, tensors, place); }, workload.op);
    if (std::isnan(result[place])) return wrong;
    largest = std::max(largest, std::abs(result[place] - expected));
  }
  return largest / typical_result(workload);
}

}  // namespace kernpick::benchmarks

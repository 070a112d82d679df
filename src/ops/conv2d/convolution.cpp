#include "ops/conv2d/convolution.hpp"

#include <algorithm>

#include "cores/map.hpp"
#include "cores/reduce.hpp"
#include "plan/names.hpp"

namespace kernpick::detail {
namespace {

using Kind = Activation::Kind;
using Use = Tensor::Use;

// One side of the layer: its input or its output.
struct Side {
  Index channels;
  Size2d size;

  [[nodiscard]] Index elements() const { return channels * area(size); }
};

Side side(const Geometry& geometry, bool output) {
  if (output) return {geometry.groups * geometry.out_channels, geometry.output()};
  return {geometry.groups * geometry.channels, geometry.input()};
}
Side input_side(const Convolution& layer) { return side(layer.geometry, layer.transposed); }
Side output_side(const Convolution& layer) { return side(layer.geometry, !layer.transposed); }

Direction pass_direction(const Convolution& layer) {
  if (!layer.transposed || layer.direction == Direction::backprop_weights) return layer.direction;
  return layer.direction == Direction::forward ? Direction::backward : Direction::forward;
}

// The longest sum of products in the result.
Index terms_of(const Convolution& layer, Index batch) {
  const Geometry& geometry = layer.geometry;
  const auto taps_along = [](const Extent& axis) {
    return taps_of_a_phase(axis.filter, axis.stride, axis.dilation);
  };
  switch (pass_direction(layer)) {
    case Direction::forward:
      return geometry.channels * geometry.taps();
    case Direction::backward:
      return geometry.out_channels * taps_along(geometry.y) * taps_along(geometry.x);
    default:
      return batch * area(geometry.output());
  }
}

// Epilogues take the piecewise linear activations. The others would bloat every main loop and
// slow its build, so they get a pass of their own.
void add_forward(Plan& plan, const Convolution& layer, Operands operands, const Request& request,
                 const AddSteps<Pass>& add_steps) {
  const Activation& activation = layer.activation;
  if (activation.kind == Kind::none || activation.kind == Kind::relu ||
      activation.kind == Kind::leaky_relu) {
    Pass pass = pass_of(layer, operands, request);
    pass.negative_slope = activation.kind == Kind::relu ? 0 : activation.alpha;
    return add_steps(plan, pass);
  }
  const Index elements = request.batch * output_side(layer).elements();
  const Address output = operands.output;
  // Unless they are kept, the sums are not rounded before the activation.
  if (operands.gate) {
    operands.output = operands.gate;
  } else if (request.accumulate || is_narrow(layer.type)) {
    operands.output = plan.allocate(elements);
  }
  add_steps(plan, pass_of(layer, operands, {request.batch}));
  activate(plan, {activation, elements, request.accumulate, map_widths(plan.device())[0]},
           operands.output, output);
}

void add_gradient(Plan& plan, const Convolution& layer, Operands operands, const Request& request,
                  const AddSteps<Pass>& add_steps) {
  const Side output = output_side(layer);
  if (operands.gate) {
    const Index elements = request.batch * output.elements();
    const Address inner_gradient = plan.allocate(elements, layer.type);
    activation_gradient(
        plan, {layer.activation, elements, false, map_widths(plan.device(), layer.type)[0]},
        operands.output, operands.gate, inner_gradient);
    operands.output = inner_gradient;
  }
  // A Pass can only sum its output.
  const Address grad_bias = layer.transposed ? std::exchange(operands.bias, {}) : Address{};
  add_steps(plan, pass_of(layer, operands, request));
  if (grad_bias) {
    add_bias_gradient(plan,
                      {operands.output, request.batch, output.channels, output.size, layer.layout},
                      grad_bias, request.accumulate);
  }
}

void add_slices(Plan& plan, const Convolution& layer, const Operands& whole, Index slice,
                bool accumulate, const AddSteps<Pass>& add_steps) {
  for (Index first = 0; first < layer.batch; first += slice) {
    Operands operands = whole;
    operands.input = operands.input + first * input_side(layer).elements();
    operands.output = operands.output + first * output_side(layer).elements();
    operands.gate = operands.gate + first * output_side(layer).elements();
    const bool continues = first > 0 && layer.direction == Direction::backprop_weights;
    const Plan::Scope scope{plan};
    (layer.direction == Direction::forward ? add_forward : add_gradient)(
        plan, layer, operands, {std::min(slice, layer.batch - first), accumulate || continues},
        add_steps);
  }
}

bool gives_narrow_weights(const Convolution& layer) {
  return layer.direction == Direction::backprop_weights && is_narrow(layer.weights_type);
}

// The slices' gradients add up in float32, and are rounded once.
void add_slices_of_narrow_weights(Plan& plan, const Convolution& layer, Index slice,
                                  const AddSteps<Pass>& add_steps) {
  const Operands results = operands_of(layer);
  const Index weights = layer.geometry.weights(), biases = output_side(layer).channels;
  Operands sums = results;
  sums.weights = plan.allocate(weights);
  if (results.bias) sums.bias = plan.allocate(biases);
  add_slices(plan, layer, sums, slice, false, add_steps);
  convert(plan, sums.weights, results.weights, weights, layer.accumulate);
  if (results.bias) convert(plan, sums.bias, results.bias, biases, layer.accumulate);
}

void add_batch(Plan& plan, const Convolution& layer, Index slice, const AddSteps<Pass>& add_steps) {
  if (gives_narrow_weights(layer) && slice < layer.batch)
    return add_slices_of_narrow_weights(plan, layer, slice, add_steps);
  Operands operands = operands_of(layer);
  if (layer.direction != Direction::backprop_weights)
    operands.weights = converted(plan, operands.weights, layer.geometry.weights(), layer.type);
  add_slices(plan, layer, operands, slice, layer.accumulate, add_steps);
}

// Another batch may be sliced where this one is not, or the other way round.
void require_both_ways(Plan& plan, Convolution layer, const AddSteps<Pass>& add_steps) {
  Plan either{plan.target(), std::numeric_limits<Index>::max()};
  layer.batch = 1;
  add_batch(either, layer, 1, add_steps);
  add_slices_of_narrow_weights(either, layer, 1, add_steps);
  for (const Program& program : either.programs()) plan.require(program);
}

void add_within_limit(Plan& plan, const Convolution& layer, const AddSteps<Pass>& add_steps) {
  if (gives_narrow_weights(layer)) require_both_ways(plan, layer, add_steps);
  in_fewest_slices(plan, layer.batch, [&](Plan& attempt, Index slice) {
    add_batch(attempt, layer, slice, add_steps);
  });
}

// As a family will be given it, for listing its candidates.
Pass tuned_pass(const Convolution& layer) {
  Operands operands = operands_of(layer);
  if (layer.direction != Direction::backprop_weights) operands.weights.type = layer.type;
  return pass_of(layer, operands, {layer.batch});
}

Shape shape_of(const Convolution& layer, const Side& side) {
  return Shape::images(layer.batch, side.channels, side.size.height, side.size.width, layer.layout);
}

// In 16 bits, the gradient inside an activation is rounded before it is multiplied, and a kept sum
// before it is activated, as in PyTorch.
Tolerance with_inner_rounding(Tolerance tolerance, const Convolution& layer) {
  const Kind kind = layer.activation.kind;
  if (layer.is_forward() && layer.keeps_pre_activation) {
    const double spacing = spacing_of(layer.type);
    return {tolerance.absolute + spacing, tolerance.relative + spacing, tolerance.with_mean};
  }
  if (layer.is_forward() || kind == Kind::none || kind == Kind::relu || kind == Kind::relu6)
    return tolerance;
  const double widening = 1 + spacing_of(layer.type) / tolerance.with_mean;
  return {tolerance.absolute * widening, tolerance.relative, tolerance.with_mean * widening};
}

}  // namespace

Shape Convolution::input_shape() const { return shape_of(*this, input_side(*this)); }
Shape Convolution::output_shape() const { return shape_of(*this, output_side(*this)); }
Shape Convolution::weights_shape() const {
  return Shape::images(geometry.groups * geometry.out_channels, geometry.channels,
                       geometry.y.filter, geometry.x.filter, layout);
}

Operands operands_of(const Convolution& layer) {
  const Address gate =
      layer[layer.keeps_pre_activation || layer.is_forward() ? "pre_activation" : "output"];
  switch (layer.direction) {
    case Direction::forward:
      return {layer["input"], layer["weights"], layer["bias"], layer["output"], gate};
    case Direction::backward:
      return {layer["grad_input"], layer["weights"], {}, layer["grad_output"], gate};
    default:
      return {layer["input"], layer["grad_weights"], layer["grad_bias"], layer["grad_output"],
              gate};
  }
}

Pass pass_of(const Convolution& layer, const Operands& operands, const Request& request) {
  return {.direction = pass_direction(layer),
          .geometry = layer.geometry,
          .batch = request.batch,
          .input = layer.transposed ? operands.output : operands.input,
          .weights = operands.weights,
          .output = layer.transposed ? operands.input : operands.output,
          .bias = operands.bias,
          .accumulate = request.accumulate,
          .layout = layer.layout};
}

void in_fewest_slices(Plan& plan, Index batch,
                      const std::function<void(Plan&, Index)>& add_slices) {
  for (Index slice = batch;; slice = ceil_div(slice, 2)) {
    try {
      Plan attempt = plan;
      add_slices(attempt, slice);
      plan = std::move(attempt);
      return;
    } catch (const DoesNotFit& error) {
      if (error.code() != ErrorCode::out_of_memory || slice == 1) throw;
    }
  }
}

Extent extent_of(std::string_view name, Extent axis, Index extra_padding) {
  const Index padded = axis.input + 2 * axis.padding + extra_padding,
              reach = (axis.filter - 1) * axis.dilation + 1;
  require_at_least(fmt::format("the padded input's {}", name), padded, 1);
  if (reach > padded) {
    refuse(
        "filter is larger than the padded input: its {} with dilation is {}, and at most {} fits",
        name, reach, padded);
  }
  axis.output = (padded - reach) / axis.stride + 1;
  return axis;
}

std::vector<Family<Convolution>> layer_families(const std::vector<Family<Pass>>& families) {
  std::vector<Family<Convolution>> all =
      families_on_passes<Convolution>(families, tuned_pass, add_within_limit);
  all.push_back({reference_name, always<Convolution, add_reference>});
  return all;
}

std::vector<Tensor> convolution_tensors(const Convolution& layer, Precision precision) {
  const bool keeps = layer.keeps_pre_activation;
  require_fusable(layer.activation, keeps ? Direction::forward : layer.direction);
  if (keeps && slope_follows_from_output(layer.activation))
    refuse(
        "pre_activation is for GELU, SiLU and hard swish; this activation's gradient takes the "
        "output");
  if (layer.weights_type != layer.type && layer.weights_type != DataType::float32) {
    refuse("weights_type is {}, and the type ({}) or float32 is needed",
           name_of(layer.weights_type), name_of(layer.type));
  }
  const Shape input = layer.input_shape(), output = layer.output_shape(),
              weights = layer.weights_shape();
  const Shape bias{output_side(layer).channels};
  // Before their sizes are multiplied.
  for (const auto& [name, shape] :
       {std::pair{"input", &input}, {"output", &output}, {"weights", &weights}})
    shape->require_valid(name, false);

  const double slope = steepest_slope(layer.activation);
  const Tolerance tolerance = with_inner_rounding(
      sum_tolerance(terms_of(layer, layer.batch), precision, layer.type, slope), layer);
  const Tolerance of_bias = with_inner_rounding(
      sum_tolerance(output.count() / bias.count(), Precision::float32, layer.type, slope), layer);
  const auto skips = [](const Extent& axis) {
    return skips_pixels(axis.filter, axis.stride, axis.dilation);
  };
  const bool skips_any = skips(layer.geometry.y) || skips(layer.geometry.x);
  return {reads("input", input, trial_factors).in_part_if(skips_any && !layer.transposed),
          reads("weights", weights, trial_factors).of_type(layer.weights_type),
          reads("bias", bias).of_type(layer.weights_type).only_if(layer.bias, Use::forbidden),
          layer.is_forward() ? writes("output", output, tolerance)
                             : reads("output", output, outputs_of(layer.activation))
                                   .only_if(layer.activation.kind != Kind::none && !keeps),
          (layer.is_forward()
               ? writes("pre_activation", output,
                        sum_tolerance(terms_of(layer, layer.batch), precision, layer.type))
               : reads("pre_activation", output, {-4, 4}))
              .only_if(keeps, Use::forbidden),
          reads("grad_output", output, trial_factors).in_part_if(skips_any && layer.transposed),
          writes("grad_input", input, tolerance),
          writes("grad_weights", weights, tolerance).of_type(layer.weights_type),
          writes("grad_bias", bias, of_bias)
              .of_type(layer.weights_type)
              .only_if(layer.bias, Use::forbidden)};
}

Index convolution_flops(const Convolution& layer) {
  return 2 * layer.geometry.weights() * layer.batch * area(layer.geometry.output());
}

Arguments weighted_arguments(Direction direction) {
  using F = WeightedForwardArgs;
  using B = WeightedBackwardArgs;
  using W = WeightedBackpropWeightsArgs;
  if (direction == Direction::forward)
    return batched<F>({{{"input", &F::input},
                        {"weights", &F::weights},
                        {"bias", &F::bias},
                        {"output", &F::output},
                        {"pre_activation", &F::pre_activation}}});
  if (direction == Direction::backward)
    return batched<B>({{{"grad_output", &B::grad_output},
                        {"weights", &B::weights},
                        {"grad_input", &B::grad_input},
                        {"output", &B::output},
                        {"pre_activation", &B::pre_activation}}});
  return batched<W>({{{"input", &W::input},
                      {"grad_output", &W::grad_output},
                      {"grad_weights", &W::grad_weights},
                      {"grad_bias", &W::grad_bias},
                      {"output", &W::output},
                      {"pre_activation", &W::pre_activation}}});
}

void require_groups(Index in_channels, Index out_channels, Index groups) {
  for (const auto& [name, channels] :
       {std::pair{"in_channels", in_channels}, {"out_channels", out_channels}}) {
    if (channels % groups != 0)
      refuse("{} is {}, and a multiple of groups ({}) is needed", name, channels, groups);
  }
}

}  // namespace kernpick::detail

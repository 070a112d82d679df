// A layer with weights, a bias and a fused activation, as a job that comes down to Passes.
#pragma once

#include <vector>

#include <kernpick/activation.hpp>
#include <kernpick/ops/weighted_args.hpp>

#include "ops/conv2d/pass.hpp"
#include "ops/definition.hpp"

namespace kernpick::detail {

struct Convolution : Invocation {
  Geometry geometry;
  bool bias;
  Activation activation;
  DataType weights_type;
  Layout layout = Layout::nchw;
  bool transposed = false;  // the layer's input is the Pass's output, and the other way round
  bool keeps_pre_activation = false;

  [[nodiscard]] Shape input_shape() const;
  [[nodiscard]] Shape output_shape() const;
  [[nodiscard]] Shape weights_shape() const;
};

// A call's tensors. In a gradient call, each name stands for the tensor or for its gradient.
struct Operands {
  Address input, weights, bias, output;
  Address gate{};  // what a fused activation's gradient is found from: its output, or its input
};

Operands operands_of(const Convolution& layer);

Pass pass_of(const Convolution& layer, const Operands& operands, const Request& request);

// Given all of an axis but its output. Throws unless the filter fits.
Extent extent_of(std::string_view name, Extent axis, Index extra_padding = 0);

// Gives `add_slices` as many samples at a time as the scratch limit allows.
void in_fewest_slices(Plan& plan, Index batch, const std::function<void(Plan&, Index)>& add_slices);

// Each candidate of a pass as one of a layer, which `add_steps` plans around that pass.
template <class Layer>
std::vector<Family<Layer>> families_on_passes(const std::vector<Family<Pass>>& families,
                                              Pass (*tuned_pass)(const Layer&),
                                              void (*add_steps)(Plan&, const Layer&,
                                                                const AddSteps<Pass>&)) {
  std::vector<Family<Layer>> all;
  all.reserve(families.size() + 1);
  for (const Family<Pass>& family : families) {
    all.push_back(
        {family.name, [=](const Layer& tuned, const Target& target) {
           const CandidateList<Pass> of_pass = family.candidates(tuned_pass(tuned), target);
           CandidateList<Layer> of_layer{.declined = of_pass.declined};
           for (const CandidateFor<Pass>& each : of_pass.list) {
             const auto around = [add_steps, inner = each.add_steps](Plan& plan,
                                                                     const Layer& layer) {
               add_steps(plan, layer, inner);
             };
             of_layer.list.push_back({each.parameters, each.standard, around, each.main_loop});
           }
           return of_layer;
         }});
  }
  return all;
}

std::vector<Family<Pass>> pass_families();

// The families of Conv2d and ConvTranspose2d.
std::vector<Family<Convolution>> convolution_families(Direction direction);

// Families of passes as families of the layer, with the reference after them.
std::vector<Family<Convolution>> layer_families(const std::vector<Family<Pass>>& families);

// Needs no scratch, whatever the activation.
void add_reference(Plan& plan, const Convolution& layer);

std::vector<Tensor> convolution_tensors(const Convolution& layer, Precision precision);
Index convolution_flops(const Convolution& layer);
Arguments weighted_arguments(Direction direction);

void require_groups(Index in_channels, Index out_channels, Index groups);

// The fields that every convolution starts with, and then the rest.
template <class Op>
Fields filter_fields(Op& op, const Fields& rest) {
  const Fields first{required("batch", &op.batch),
                     required("in_channels", &op.in_channels),
                     required("out_channels", &op.out_channels),
                     varying(required("input", &op.input)),
                     required("filter", &op.filter),
                     {"padding", &op.padding, 0},
                     {"stride", &op.stride, 1},
                     {"dilation", &op.dilation, 1},
                     {"groups", &op.groups, 1},
                     {"bias", &op.bias}};
  return joined({first, rest});
}

// Those of Conv2d and ConvTranspose2d, which differ in one.
template <class Op>
Fields fields_in_2d(Op& op, const Field& own) {
  return filter_fields(op, {{"activation", &op.activation},
                            own,
                            {"type", &op.type},
                            {"layout", &op.layout},
                            {"weights_type", &op.weights_type}});
}

// What the definitions of Conv2d, ConvTranspose2d and Dense have in common.
template <class Op>
Definition<Op, Convolution> convolution(std::string_view name, Fields (*fields)(Op&),
                                        Convolution (*convert)(const Job<Op>&),
                                        std::vector<Family<Convolution>> (*families)(Direction),
                                        std::initializer_list<std::string_view> examples) {
  return {.name = name,
          .fields = fields,
          .forward = weighted_arguments(Direction::forward),
          .backward = weighted_arguments(Direction::backward),
          .backprop_weights = weighted_arguments(Direction::backprop_weights),
          .convert = convert,
          .tensors = convolution_tensors,
          .flops = convolution_flops,
          .families = families,
          .examples = examples};
}

}  // namespace kernpick::detail

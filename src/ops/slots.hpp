// The tensors of each Args struct, in the order of its Task's slots.
#pragma once

#include <array>

#include "ops/operations.hpp"

namespace kernpick::detail {

template <class Args>
struct Slots;

template <>
struct Slots<WeightedForwardArgs> {
  using A = WeightedForwardArgs;
  static constexpr std::array tensors{&A::input, &A::weights, &A::bias, &A::output};
};
template <>
struct Slots<WeightedBackwardArgs> {
  using A = WeightedBackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::weights, &A::grad_input, &A::output};
};
template <>
struct Slots<WeightedBackpropWeightsArgs> {
  using A = WeightedBackpropWeightsArgs;
  static constexpr std::array tensors{&A::input, &A::grad_output, &A::grad_weights, &A::grad_bias,
                                      &A::output};
};
template <>
struct Slots<Activate::ForwardArgs> {
  using A = Activate::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::output};
};
template <>
struct Slots<Activate::BackwardArgs> {
  using A = Activate::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::input, &A::grad_input, &A::output};
};
template <>
struct Slots<Add::ForwardArgs> {
  using A = Add::ForwardArgs;
  static constexpr std::array tensors{&A::a, &A::b, &A::output};
};
template <>
struct Slots<Add::BackwardArgs> {
  using A = Add::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::grad_a, &A::grad_b};
};
template <>
struct Slots<AvgPool2d::ForwardArgs> {
  using A = AvgPool2d::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::output};
};
template <>
struct Slots<AvgPool2d::BackwardArgs> {
  using A = AvgPool2d::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::grad_input};
};
template <>
struct Slots<BatchNorm::ForwardArgs> {
  using A = BatchNorm::ForwardArgs;
  static constexpr std::array tensors{&A::input,        &A::weights,          &A::bias,
                                      &A::running_mean, &A::running_variance, &A::output};
};
template <>
struct Slots<BatchNorm::BackwardArgs> {
  using A = BatchNorm::BackwardArgs;
  static constexpr std::array tensors{
      &A::grad_output,      &A::input,      &A::weights,      &A::running_mean,
      &A::running_variance, &A::grad_input, &A::grad_weights, &A::grad_bias};
};
template <>
struct Slots<BatchNorm::BackpropWeightsArgs> {
  using A = BatchNorm::BackpropWeightsArgs;
  static constexpr std::array tensors{&A::input,        &A::grad_output,
                                      &A::running_mean, &A::running_variance,
                                      &A::grad_weights, &A::grad_bias};
};
template <>
struct Slots<Dropout::ForwardArgs> {
  using A = Dropout::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::output};
};
template <>
struct Slots<Dropout::BackwardArgs> {
  using A = Dropout::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::grad_input};
};
template <>
struct Slots<LayerNorm::ForwardArgs> {
  using A = LayerNorm::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::weights, &A::bias, &A::output};
};
template <>
struct Slots<LayerNorm::BackwardArgs> {
  using A = LayerNorm::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::input,        &A::weights,
                                      &A::grad_input,  &A::grad_weights, &A::grad_bias};
};
template <>
struct Slots<LayerNorm::BackpropWeightsArgs> {
  using A = LayerNorm::BackpropWeightsArgs;
  static constexpr std::array tensors{&A::input, &A::grad_output, &A::grad_weights, &A::grad_bias};
};
template <>
struct Slots<MatMul::ForwardArgs> {
  using A = MatMul::ForwardArgs;
  static constexpr std::array tensors{&A::a, &A::b, &A::output};
};
template <>
struct Slots<MatMul::BackwardArgs> {
  using A = MatMul::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::a, &A::b, &A::grad_a, &A::grad_b};
};
template <>
struct Slots<MaxPool2d::ForwardArgs> {
  using A = MaxPool2d::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::output};
};
template <>
struct Slots<MaxPool2d::BackwardArgs> {
  using A = MaxPool2d::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::input, &A::grad_input};
};
template <>
struct Slots<Sgd::ForwardArgs> {
  using A = Sgd::ForwardArgs;
  static constexpr std::array tensors{&A::grad_weights, &A::weights, &A::velocity};
};
template <>
struct Slots<Adagrad::ForwardArgs> {
  using A = Adagrad::ForwardArgs;
  static constexpr std::array tensors{&A::grad_weights, &A::weights, &A::sum_of_squares};
};
template <>
struct Slots<RmsProp::ForwardArgs> {
  using A = RmsProp::ForwardArgs;
  static constexpr std::array tensors{&A::grad_weights, &A::weights, &A::mean_square, &A::velocity};
};
template <>
struct Slots<Adadelta::ForwardArgs> {
  using A = Adadelta::ForwardArgs;
  static constexpr std::array tensors{&A::grad_weights, &A::weights, &A::mean_square,
                                      &A::mean_square_change};
};
template <>
struct Slots<Adam::ForwardArgs> {
  using A = Adam::ForwardArgs;
  static constexpr std::array tensors{&A::grad_weights, &A::weights, &A::mean, &A::mean_square};
};
template <>
struct Slots<Softmax::ForwardArgs> {
  using A = Softmax::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::lengths, &A::output};
};
template <>
struct Slots<Softmax::BackwardArgs> {
  using A = Softmax::BackwardArgs;
  static constexpr std::array tensors{&A::grad_output, &A::grad_input, &A::output};
};
template <>
struct Slots<SoftmaxCrossEntropy::ForwardArgs> {
  using A = SoftmaxCrossEntropy::ForwardArgs;
  static constexpr std::array tensors{&A::logits, &A::labels, &A::loss};
};
template <>
struct Slots<SoftmaxCrossEntropy::BackwardArgs> {
  using A = SoftmaxCrossEntropy::BackwardArgs;
  static constexpr std::array tensors{&A::logits, &A::labels, &A::grad_logits};
};
template <>
struct Slots<SquaredLoss::ForwardArgs> {
  using A = SquaredLoss::ForwardArgs;
  static constexpr std::array tensors{&A::input, &A::target, &A::loss};
};
template <>
struct Slots<SquaredLoss::BackwardArgs> {
  using A = SquaredLoss::BackwardArgs;
  static constexpr std::array tensors{&A::input, &A::target, &A::grad_input};
};

}  // namespace kernpick::detail

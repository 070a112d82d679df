// Every operation: its fields, its tasks and the slots of its arguments.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <tuple>

#include <kernpick/ops/activate.hpp>
#include <kernpick/ops/conv2d.hpp>
#include <kernpick/ops/conv_transpose2d.hpp>
#include <kernpick/ops/dense.hpp>
#include <kernpick/ops/matmul.hpp>
#include <kernpick/ops/max_pool2d.hpp>
#include <kernpick/ops/sgd.hpp>
#include <kernpick/ops/softmax_cross_entropy.hpp>

#include "ops/description.hpp"
#include "plan/names.hpp"

namespace kernpick::detail {

using Operations = std::tuple<Conv2d, ConvTranspose2d, Dense, MatMul, Activate, MaxPool2d,
                              SoftmaxCrossEntropy, Sgd>;

// Users switch families off by these names, so none is ever removed.
inline constexpr auto family_names = std::to_array<std::string_view>(
    {"clblast", "direct", "gemm", "map", "mma", "pool", reference_name, "rows", "winograd"});

Description describe(Conv2d& op);
Description describe(ConvTranspose2d& op);
Description describe(Dense& op);
Description describe(MatMul& op);
Description describe(Activate& op);
Description describe(MaxPool2d& op);
Description describe(SoftmaxCrossEntropy& op);
Description describe(Sgd& op);

// These throw if the descriptor is not valid. They leave the task's texts to make_task.
Task task_of(const Conv2d& op, Direction direction);
Task task_of(const ConvTranspose2d& op, Direction direction);
Task task_of(const Dense& op, Direction direction);
Task task_of(const MatMul& op, Direction direction);
Task task_of(const Activate& op, Direction direction);
Task task_of(const MaxPool2d& op, Direction direction);
Task task_of(const SoftmaxCrossEntropy& op, Direction direction);
Task task_of(const Sgd& op, Direction direction);

template <class Op>
std::string text_of(Op op, std::string_view omitted = {}) {
  Op defaults;
  return write_text(describe(op), describe(defaults), omitted);
}

template <class Op>
Task make_task(const Op& op, Direction direction) {
  const std::string prefix = std::string{name_of(direction)} + ' ';
  const std::string text = prefix + text_of(op);
  Task task = naming(text, [&] { return task_of(op, direction); });
  naming(text, [&] { task.tensors(task.batch, Precision::float32); });
  task.text = text;
  task.text_without_batch = prefix + text_of(op, "batch");
  return task;
}

// Throws an Error that names the place of a mistake.
Task parse_task(std::string_view text);

// The size of the tensor in one slot of the forward call.
template <class Op>
std::size_t forward_bytes(const Op& op, std::size_t slot) {
  const Task task = make_task(op, Direction::forward);
  const Tensor tensor = task.tensors(task.batch, Precision::float32).at(slot);
  return tensor.is_used() ? tensor.elements * element_bytes : 0;
}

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
struct Slots<MatMul::ForwardArgs> {
  using A = MatMul::ForwardArgs;
  static constexpr std::array tensors{&A::a, &A::b, &A::output};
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
struct Slots<SoftmaxCrossEntropy::ForwardArgs> {
  using A = SoftmaxCrossEntropy::ForwardArgs;
  static constexpr std::array tensors{&A::logits, &A::labels, &A::loss};
};
template <>
struct Slots<SoftmaxCrossEntropy::BackwardArgs> {
  using A = SoftmaxCrossEntropy::BackwardArgs;
  static constexpr std::array tensors{&A::logits, &A::labels, &A::grad_logits};
  static constexpr std::array scalars{&A::grad_loss};
};
template <>
struct Slots<Sgd::ForwardArgs> {
  using A = Sgd::ForwardArgs;
  static constexpr std::array tensors{&A::grad_weights, &A::weights, &A::velocity};
  static constexpr std::array scalars{&A::learning_rate};
};

}  // namespace kernpick::detail

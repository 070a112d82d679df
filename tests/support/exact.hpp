// Every operation by its definition, in double precision on the host, as examples on seeded inputs.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kernpick/kernpick.hpp>

#include "support/example.hpp"

namespace kernpick::test {

double activated(const Activation& activation, double x);
double slope(const Activation& activation, double x);

// The accuracy contract, for a sum of products of values uniform in [-1, 1].
Tolerance sum_tolerance(std::int64_t terms, Precision precision, DataType type = DataType::float32);

// For Dense and the convolutions. Conv3d must give all three of each size.
template <class Op>
Example<typename Op::ForwardArgs> forward_example(const Op& op, Precision precision);
template <class Op>
Example<typename Op::BackwardArgs> backward_example(const Op& op, Precision precision);
template <class Op>
Example<typename Op::BackpropWeightsArgs> weights_example(const Op& op, Precision precision);

Example<MatMul::ForwardArgs> forward_example(const MatMul& op, Precision precision);
Example<Activate::ForwardArgs> forward_example(const Activate& op, Precision precision);
Example<Activate::BackwardArgs> backward_example(const Activate& op, Precision precision);
Example<Sgd::ForwardArgs> forward_example(const Sgd& op, Precision precision);

// These take their inputs from the test.
Example<MaxPool2d::ForwardArgs> forward_example(const MaxPool2d& op,
                                                const std::vector<float>& input);
Example<MaxPool2d::BackwardArgs> backward_example(const MaxPool2d& op,
                                                  const std::vector<float>& input);

struct Scores {
  std::vector<float> logits;
  std::vector<std::int32_t> labels;
};
Example<SoftmaxCrossEntropy::ForwardArgs> forward_example(const SoftmaxCrossEntropy& op,
                                                          const Scores& scores);
Example<SoftmaxCrossEntropy::BackwardArgs> backward_example(const SoftmaxCrossEntropy& op,
                                                            const Scores& scores);

template <class Interface, class Op, class Given = Precision>
Example<typename Interface::Args> example_of(const Op& op, const Given& given = {}) {
  if constexpr (std::is_same_v<Interface, Forward<Op>>) {
    return forward_example(op, given);
  } else if constexpr (std::is_same_v<Interface, Backward<Op>>) {
    return backward_example(op, given);
  } else {
    return weights_example(op, given);
  }
}

}  // namespace kernpick::test

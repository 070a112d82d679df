// An example is one call's tensors with its exact results, against which a layer is checked.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>

namespace kernpick::test {

// Uniform in [-scale, scale], and the same for the same seed.
std::vector<float> random_values(std::size_t count, unsigned seed, float scale = 1);

std::vector<float> rounded(std::span<const float> values, DataType type);

// A result is right within absolute + relative * |exact|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct Operand {
  std::vector<float> values{};  // empty if the call only writes it
  std::vector<double> exact{};  // empty if the call only reads it
  Tolerance tolerance{};        // before the one rounding to the type
  DataType type = DataType::float32;
};

template <class Args>
struct Example {
  void add(Memory Args::*field, Operand operand) {
    fields.push_back(field);
    operands.push_back(std::move(operand));
  }

  Args args{};
  std::vector<Memory Args::*> fields{};
  std::vector<Operand> operands{};
};

struct Manner {
  bool odd_offsets = true;
  bool accumulate = false;
  std::size_t shift = 0;  // in elements, of each tensor from where it would start
};

// Runs a call with each operand between guard zones, and NaN where it only writes. Succeeds if the
// results are right and nothing else has changed. `results` receives them.
testing::AssertionResult check_call(const Context& context, std::span<const Operand> operands,
                                    Manner manner,
                                    const std::function<void(std::span<const Memory>)>& call,
                                    std::vector<float>* results);

template <class Layer, class Args>
testing::AssertionResult solves(const Context& context, Layer&& layer, const Example<Args>& example,
                                Manner manner = {}, std::vector<float>* results = nullptr) {
  const auto call = [&](std::span<const Memory> tensors) {
    Args args = example.args;
    for (std::size_t i = 0; i < tensors.size(); ++i) args.*example.fields[i] = tensors[i];
    if constexpr (requires { args.accumulate; }) args.accumulate = manner.accumulate;
    layer.run(args);
  };
  return check_call(context, example.operands, manner, call, results);
}

}  // namespace kernpick::test

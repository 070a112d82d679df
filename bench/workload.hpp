#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace kernpick::benchmarks {

enum class Direction { forward, backward, weights };

// Without a bias, every workload reads two tensors and writes one.
//             first        second       result
//   forward   input        weights      output
//   backward  grad_output  weights      grad_input
//   weights   input        grad_output  grad_weights
//   MatMul    a            b            output
template <class Each>
struct Operands {
  Each first{};
  Each second{};
  Each result{};
};

// One direction of one shape.
struct Workload {
  std::string name{};  // "shape/direction"
  Direction direction = Direction::forward;
  std::variant<Conv2d, MatMul> op{};

  [[nodiscard]] Problem problem() const;
  [[nodiscard]] DataType type() const;
  [[nodiscard]] Operands<std::size_t> elements() const;
};

// Each convolution of the suites in three directions, and each matrix product, whose name holds a
// match of the regular expression `filter`.
[[nodiscard]] std::vector<Workload> read_workloads(const std::vector<std::filesystem::path>& suites,
                                                   const std::string& filter = "");

// Only convolutions have a layout.
// The values of --type and --layout.
inline const std::map<std::string, DataType> types{{"float32", DataType::float32},
                                                   {"float16", DataType::float16},
                                                   {"bfloat16", DataType::bfloat16}};
inline const std::map<std::string, Layout> layouts{{"nchw", Layout::nchw}, {"nhwc", Layout::nhwc}};

void set_storage(std::vector<Workload>& workloads, DataType type, Layout layout);

// Cuts the batch of each convolution to a sixteenth, which suits a CPU.
void shrink_batches(std::vector<Workload>& workloads);

// Returns visitor(std::type_identity<Interface>{}, descriptor, args) for the workload's interface.
template <class Visitor>
auto visit_interface(const Workload& workload, const Operands<Memory>& memory, Visitor visitor) {
  const auto& [first, second, result] = memory;
  if (const auto* product = std::get_if<MatMul>(&workload.op)) {
    return visitor(std::type_identity<Forward<MatMul>>{}, *product,
                   MatMul::ForwardArgs{.a = first, .b = second, .output = result});
  }
  const auto& conv = std::get<Conv2d>(workload.op);
  if (workload.direction == Direction::forward) {
    return visitor(std::type_identity<Forward<Conv2d>>{}, conv,
                   Conv2d::ForwardArgs{.input = first, .weights = second, .output = result});
  }
  if (workload.direction == Direction::backward) {
    return visitor(
        std::type_identity<Backward<Conv2d>>{}, conv,
        Conv2d::BackwardArgs{.grad_output = first, .weights = second, .grad_input = result});
  }
  return visitor(
      std::type_identity<BackpropWeights<Conv2d>>{}, conv,
      Conv2d::BackpropWeightsArgs{.input = first, .grad_output = second, .grad_weights = result});
}

// Sorts something that each of a convolution's tensors has by the part it plays in a direction.
template <class Each>
Operands<Each> by_role(Direction direction, Each input, Each weights, Each output) {
  if (direction == Direction::forward) return {input, weights, output};
  if (direction == Direction::backward) return {output, weights, input};
  return {input, output, weights};
}

}  // namespace kernpick::benchmarks

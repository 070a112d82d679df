#include "bench/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <regex>

#include "cli/shapes.hpp"

namespace kernpick::benchmarks {
namespace {

std::regex parse_filter(const std::string& filter) {
  try {
    return std::regex{filter};
  } catch (const std::regex_error& error) {
    throw Error{ErrorCode::bad_input,
                fmt::format("the filter '{}' is no regular expression: {}", filter, error.what())};
  }
}

}  // namespace

Problem Workload::problem() const {
  return visit_interface(
      *this, {}, []<class Interface>(std::type_identity<Interface>, const auto& descriptor, auto) {
        return Problem::of<Interface>(descriptor);
      });
}

DataType Workload::type() const {
  return std::visit([](const auto& each) { return each.type; }, op);
}

Operands<std::size_t> Workload::elements() const {
  const std::size_t size = element_bytes(type());
  if (const auto* product = std::get_if<MatMul>(&op)) {
    return {product->a_bytes() / size, product->b_bytes() / size, product->output_bytes() / size};
  }
  const auto& conv = std::get<Conv2d>(op);
  return by_role(direction, conv.input_bytes() / size, conv.weights_bytes() / size,
                 conv.output_bytes() / size);
}

std::vector<Workload> read_workloads(const std::vector<std::filesystem::path>& suites,
                                     const std::string& filter) {
  const std::regex wanted = parse_filter(filter);
  std::vector<Workload> workloads;
  for (const auto& suite : suites) {
    for (const auto& [name, op] : cli::read_shapes(suite)) {
      workloads.push_back({name + "/forward", Direction::forward, op});
      if (std::holds_alternative<MatMul>(op)) continue;
      workloads.push_back({name + "/backward", Direction::backward, op});
      workloads.push_back({name + "/weights", Direction::weights, op});
    }
  }
  std::erase_if(workloads,
                [&](const Workload& each) { return !std::regex_search(each.name, wanted); });
  if (workloads.empty()) {
    throw Error{ErrorCode::bad_input,
                fmt::format("no problem's name (shape/direction) matches '{}'", filter)};
  }
  return workloads;
}

void set_storage(std::vector<Workload>& workloads, DataType type, Layout layout) {
  for (Workload& workload : workloads) {
    std::visit([type](auto& op) { op.type = type; }, workload.op);
    if (auto* conv = std::get_if<Conv2d>(&workload.op)) conv->layout = layout;
  }
}

void shrink_batches(std::vector<Workload>& workloads) {
  for (Workload& workload : workloads) {
    if (auto* conv = std::get_if<Conv2d>(&workload.op)) {
      conv->batch = std::max<std::int64_t>(conv->batch / 16, 1);
    }
  }
}

}  // namespace kernpick::benchmarks

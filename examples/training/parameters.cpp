#include "training/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <numeric>
#include <stdexcept>

namespace training {
namespace {

namespace kp = kernpick;
using Kind = Parameters::Kind;
using Parameter = Parameters::Parameter;

constexpr std::array kinds{Kind::matrix, Kind::bias, Kind::norm};
const std::string scalars_name = "optimizer.scalars";
// Of the weights, and of AdamW's two moments.
const std::array<std::string, 3> prefixes{"", "optimizer.mean.", "optimizer.mean_square."};

std::int64_t size_of(const Parameter& parameter) {
  return std::reduce(parameter.shape.begin(), parameter.shape.end(), std::int64_t{1},
                     std::multiplies{});
}

// It is its own inverse.
SavedTensor as_saved(const Parameter& parameter, SavedTensor tensor) {
  if (!parameter.is_saved_transposed || tensor.shape.size() != 2) return tensor;
  const std::int64_t rows = tensor.shape[0], columns = tensor.shape[1];
  SavedTensor turned{{columns, rows}, tensor.values};
  for (std::int64_t i = 0; i < rows * columns; ++i)
    turned.values[i % columns * rows + i / columns] = tensor.values[i];
  return turned;
}

const SavedTensor& find(const SavedTensors& saved, const std::string& name) {
  // A model with a head is published with this before each name.
  for (const std::string& each : {name, "transformer." + name}) {
    if (saved.tensors.contains(each)) return saved.tensors.at(each);
  }
  throw std::runtime_error{fmt::format("the weights have no tensor named {}", name)};
}

}  // namespace

Parameter& Parameters::add(Parameter parameter) {
  std::int64_t& size = groups_[static_cast<int>(parameter.kind)].size;
  parameter.first = std::exchange(size, size + size_of(parameter));
  return parameters_.emplace_back(std::move(parameter));
}

std::int64_t Parameters::count() const {
  return groups_[0].size + groups_[1].size + groups_[2].size;
}

void Parameters::allocate() {
  for (const Kind kind : kinds) {
    Group& each = groups_[static_cast<int>(kind)];
    for (kp::Buffer* buffer : {&each.weights, &each.mean, &each.mean_square})
      *buffer = {context_, each.size * sizeof(float)};
    each.gradients = {context_, each.size * kp::element_bytes(type_of(kind))};
    if (type_of(kind) != kp::DataType::float32) each.rounded = {context_, each.gradients.bytes()};
  }
  std::vector<float> scalars(first_group_norm + kinds.size());
  scalars[scale] = type_ == kp::DataType::float16 ? 65536 : 1;
  scalars_ = {context_, scalars};
}

void Parameters::initialise(std::uint64_t seed) {
  for (seed <<= 32; const Parameter& each : parameters_) {
    kp::run<kp::Forward<kp::Random>>(
        context_, {.distribution = kp::Random::Distribution::normal, .output = {each.shape}},
        {.output = {group(each.kind).weights, each.first * sizeof(float)},
         .seed = seed++,
         .mean = each.mean,
         .deviation = each.deviation});
  }
  round_weights();
}

void Parameters::round_weights() {
  for (const Group& each : groups_) {
    if (each.rounded.bytes() == 0) continue;
    kp::run<kp::Forward<kp::Pointwise>>(context_, {.a = {{each.size}}, .output = {.type = type_}},
                                        {.a = each.weights, .output = each.rounded});
  }
}

kp::Memory Parameters::value(const Parameter& parameter) const {
  const Group& own = group(parameter.kind);
  return {own.rounded.bytes() > 0 ? own.rounded : own.weights, gradient(parameter).offset};
}

kp::Memory Parameters::gradient(const Parameter& parameter) const {
  return {group(parameter.kind).gradients,
          parameter.first * kp::element_bytes(type_of(parameter.kind))};
}

void Parameters::clear_norm_gradients() {
  const Group& norms = group(Kind::norm);
  kp::run<kp::Forward<kp::Pointwise>>(context_, {.output = {{norms.size}}},
                                      {.output = norms.gradients});
}

void Parameters::update(float learning_rate) {
  const auto find_norm = [&](kp::Memory values, std::int64_t size, kp::DataType type, int result) {
    kp::run<kp::Forward<kp::Reduce>>(context_,
                                     {.function = kp::Reduce::Function::norm2,
                                      .input = {.sizes = {size}, .type = type},
                                      .output = {.type = kp::DataType::float32}},
                                     {values, scalar(result)});
  };
  for (const Kind kind : kinds)
    find_norm(group(kind).gradients, group(kind).size, type_of(kind),
              first_group_norm + static_cast<int>(kind));
  find_norm(scalar(first_group_norm), kinds.size(), kp::DataType::float32, norm);
  kp::run<kp::Forward<kp::Pointwise>>(
      context_, {.function = kp::Pointwise::Function::divide, .a = {{1}}, .b = {{1}}},
      {.a = scalar(norm), .b = scalar(scale), .output = scalar(norm)});
  kp::run<kp::Forward<kp::FindOverflow>>(context_, {.size = 1}, {scalar(norm), scalar(overflow)});

  for (const Kind kind : kinds) {
    const Group& each = group(kind);
    kp::run<kp::Forward<kp::ClipGradients>>(context_, {.size = each.size, .type = type_of(kind)},
                                            {each.gradients, scalar(norm)});
    kp::run<kp::Forward<kp::AdamW>>(context_,
                                    {.size = each.size,
                                     .beta2 = 0.95F,
                                     .weight_decay = kind == Kind::matrix ? 0.1F : 0,
                                     .type = type_of(kind),
                                     .loss_scaling = true},
                                    {.grad_weights = each.gradients,
                                     .weights = each.weights,
                                     .mean = each.mean,
                                     .mean_square = each.mean_square,
                                     .learning_rate = learning_rate,
                                     .rounded_weights = each.rounded,
                                     .loss_scale = scalar(scale),
                                     .overflow = scalar(overflow),
                                     .steps_taken = scalar(steps_taken)});
  }
  const kp::UpdateLossScale unchanging{.growth = 1, .backoff = 1};
  kp::run<kp::Forward<kp::UpdateLossScale>>(
      context_, type_ == kp::DataType::float16 ? kp::UpdateLossScale{} : unchanging,
      {scalar(overflow), scalar(scale), scalar(clean_steps), scalar(steps_taken)});
}

SavedTensors Parameters::save() const {
  SavedTensors saved;
  for (const Parameter& each : parameters_) {
    const Group& own = group(each.kind);
    for (auto prefix = prefixes.begin();
         const kp::Buffer* buffer : {&own.weights, &own.mean, &own.mean_square}) {
      SavedTensor tensor{each.shape, std::vector<float>(size_of(each))};
      buffer->read(tensor.values, each.first * sizeof(float));
      saved.tensors[*prefix++ + each.name] = as_saved(each, std::move(tensor));
    }
  }
  SavedTensor& scalars = saved.tensors[scalars_name] = {{norm}, scalars_.read()};
  scalars.values.resize(norm);
  return saved;
}

void Parameters::load(const SavedTensors& saved, bool with_state) {
  for (const Parameter& each : parameters_) {
    Group& own = groups_[static_cast<int>(each.kind)];
    for (auto prefix = prefixes.begin();
         kp::Buffer * buffer : {&own.weights, &own.mean, &own.mean_square}) {
      const SavedTensor tensor = as_saved(each, find(saved, *prefix++ + each.name));
      if (tensor.shape != each.shape) {
        throw std::runtime_error{
            fmt::format("the weights are another model's: {} is {}, and {} is needed", each.name,
                        fmt::join(tensor.shape, "x"), fmt::join(each.shape, "x"))};
      }
      buffer->write(tensor.values, each.first * sizeof(float));
      if (!with_state) break;
    }
  }
  if (with_state) scalars_.write(find(saved, scalars_name).values);
  round_weights();
}

}  // namespace training

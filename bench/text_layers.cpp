#include "bench/text_layers.hpp"

#include <stdexcept>

namespace kernpick::benchmarks {
namespace {

void check(kernpick_status status) {
  if (status != KERNPICK_OK) throw std::runtime_error{kernpick_last_error()};
}

std::shared_ptr<kernpick_context> open_context(bool background) {
  kernpick_options* options = nullptr;
  check(kernpick_options_create(&options));
  const std::shared_ptr<kernpick_options> owner{options, kernpick_options_destroy};
  check(kernpick_options_set(options, "background", background ? "true" : "false"));
  kernpick_context* context = nullptr;
  check(kernpick_context_create(nullptr, options, &context));
  return {context, kernpick_context_destroy};
}

// Values for those of the usual scalars that it takes.
std::vector<kernpick_scalar> scalars_of(kernpick_operation* operation, const std::string& tensor) {
  std::vector<kernpick_scalar> scalars{{"learning_rate", 0, 0.01}, {"step", 1, 0}, {"seed", 1, 0}};
  std::erase_if(scalars, [&](const kernpick_scalar& scalar) {
    kernpick_tensor_info info{};
    return kernpick_operation_tensor(operation, tensor.c_str(), &scalar, 1, &info) != KERNPICK_OK;
  });
  return scalars;
}

}  // namespace

TextLayers::TextLayers(bool background)
    : handle_(open_context(background)),
      beside_(Context::adopt(kernpick_context_queue(handle_.get()), {.cache = "off"})) {
  for (const OperationInfo& operation : operations()) {
    for (std::size_t index = 0; index < operation.directions.size(); ++index)
      tensor_names_[operation.directions[index] + ' ' + operation.name] = operation.tensors[index];
  }
}

TextLayers::Layer& TextLayers::find(const std::string& problem, const std::string& candidate) {
  if (const auto found = layers_.find(problem + candidate); found != layers_.end())
    return found->second;

  kernpick_operation* operation = nullptr;
  check(kernpick_operation_create(handle_.get(), problem.c_str(),
                                  candidate.empty() ? nullptr : candidate.c_str(), &operation));
  Layer layer{{operation, kernpick_operation_destroy}};
  const std::string kind = problem.substr(0, problem.find(' ', problem.find(' ') + 1));
  for (const std::string& name : tensor_names_.at(kind)) {
    kernpick_tensor_info info{};
    check(kernpick_operation_tensor(operation, name.c_str(), nullptr, 0, &info));
    if (info.bytes == 0) continue;
    const std::size_t index = layer.tensors.size();
    layer.tensors.push_back(name);
    if (index == buffers_.size()) buffers_.emplace_back(beside_, info.bytes);
    if (buffers_[index].bytes() < info.bytes) buffers_[index] = Buffer{beside_, info.bytes};
  }
  if (!scalars_.contains(kind)) scalars_[kind] = scalars_of(operation, layer.tensors.at(0));
  layer.scalars = scalars_[kind];
  return layers_[problem + candidate] = std::move(layer);
}

void TextLayers::run(const std::string& problem, const std::string& candidate) {
  const Layer& layer = find(problem, candidate);
  std::vector<kernpick_tensor> tensors;
  tensors.reserve(layer.tensors.size());
  for (const std::string& name : layer.tensors)
    tensors.push_back({name.c_str(), Memory{buffers_[tensors.size()]}.mem, 0, nullptr});
  check(kernpick_operation_run(layer.operation.get(), tensors.data(), tensors.size(),
                               layer.scalars.data(), layer.scalars.size()));
}

std::string TextLayers::report_json(const std::string& problem) {
  char* text = nullptr;
  check(kernpick_operation_report(find(problem, "").operation.get(), KERNPICK_JSON, &text));
  const std::shared_ptr<char> owner{text, kernpick_text_destroy};
  return text;
}

void TextLayers::wait_for_searches() const {
  check(kernpick_context_wait_for_searches(handle_.get(), nullptr, nullptr));
}

}  // namespace kernpick::benchmarks

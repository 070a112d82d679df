#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "api/layer.hpp"
#include "api/named_scalars.hpp"

namespace kernpick::detail {

// A Layer that is given its arguments by name, and may find its tensors on the host.
class NamedLayer : public Layer {
 public:
  NamedLayer(const Context& context, const Task& task);

  void run(std::span<const kernpick_tensor> tensors, std::span<const kernpick_scalar> scalars);

  // As a call with these scalars, and every tensor, uses it.
  [[nodiscard]] Tensor tensor(const char* name, std::span<const kernpick_scalar> scalars) const;

 private:
  using HostTensors = std::array<std::byte*, std::tuple_size_v<decltype(Call::tensors)>>;

  [[nodiscard]] std::vector<Tensor> tensors_for(const Request& request) const;
  void run_with_lent(Call call, const HostTensors& hosts);

  NamedScalars scalars_;
  std::vector<std::string_view> tensor_names_;
};

}  // namespace kernpick::detail

#include "c/named_layer.hpp"

#include <algorithm>
#include <cstdint>
#include <variant>

#include <kernpick/strided.hpp>

#include "runtime/lent.hpp"

namespace kernpick::detail {
namespace {

std::byte* host_start(const kernpick_tensor& tensor) {
  if (tensor.host == nullptr) return nullptr;
  if (tensor.mem != nullptr) refuse(".{} is given both as a buffer and on the host", tensor.name);
  return static_cast<std::byte*>(tensor.host) + tensor.offset;
}

void require_aligned(const std::byte* start, const Tensor& tensor) {
  const Index bytes = bytes_of(tensor.type);
  if (reinterpret_cast<std::uintptr_t>(start) % bytes != 0)
    refuse(".{} is at an address that is not a multiple of {} bytes", tensor.name, bytes);
}

// Finds each of a call's names among those that it may give, at most once each.
class Names {
 public:
  Names(std::string_view kind, const std::vector<std::string_view>& names)
      : kind_(kind), names_(names) {}

  std::size_t claim(const char* name) {
    if (name == nullptr) refuse("the name of a {} is null", kind_);
    const std::size_t index = std::ranges::find(names_, std::string_view{name}) - names_.begin();
    if (index == names_.size())
      refuse("there is no {} .{}; the {}s are {}", kind_, name, kind_, listed(names_));
    if (seen_[index]) refuse(".{} is given twice", name);
    seen_.set(index);
    return index;
  }

 private:
  std::string_view kind_;
  const std::vector<std::string_view>& names_;
  std::bitset<most_tensors> seen_;
};

float real_of(const kernpick_scalar& given) {
  if (given.real != 0 && given.integer != 0)
    refuse(".{} is given as both {} and {}", given.name, given.integer, given.real);
  return static_cast<float>(given.integer != 0 ? static_cast<double>(given.integer) : given.real);
}

Index integer_of(const kernpick_scalar& given) {
  if (given.real != 0)
    refuse(".{} is the real {}, and an integer is needed", given.name, given.real);
  return given.integer;
}

// The Args' defaults, with these set and no tensors.
Call call_with(const Arguments& members, std::span<const kernpick_scalar> scalars) {
  Call call = members.defaults;
  if (scalars.empty()) return call;
  std::vector<std::string_view> names;
  std::vector<std::variant<float*, bool*, Index*, std::optional<Index>*, Number*>> places;
  const auto add = [&](std::string_view name, auto* place) {
    names.push_back(name);
    places.emplace_back(place);
  };
  if (members.has_batch) add("batch", &call.batch);
  if (members.has_batch) add("accumulate", &call.accumulate);
  for (std::size_t slot = 0; slot < members.sizes.size(); ++slot)
    add(members.sizes[slot], &call.sizes[slot]);
  for (auto number = call.scalars.begin(); const Scalar& scalar : members.scalars) {
    scalar.is_constant ? add(scalar.name, &*number)
    : scalar.is_real   ? add(scalar.name, &number->real)
                       : add(scalar.name, &number->integer);
    ++number;
  }
  if (members.has_training) add("training", &call.training);

  Names known{"scalar", names};
  for (const kernpick_scalar& given : scalars) {
    const auto assign = [&]<class Value>(Value* place) {
      if constexpr (std::is_same_v<Value, Number>) {
        *place = {real_of(given), given.real != 0 ? Constant{given.real}.integer : given.integer};
      } else {
        *place = std::is_same_v<Value, float> ? Value(real_of(given)) : Value(integer_of(given));
      }
    };
    std::visit(assign, places[known.claim(given.name)]);
  }
  return call;
}

}  // namespace

std::vector<Tensor> NamedLayer::tensors_for(const Request& request) const {
  return tensors_of_call(task(), request, context().target.precision);
}

Tensor NamedLayer::tensor(const char* name, std::span<const kernpick_scalar> scalars) const {
  return naming(task().text, [&] {
    Request request = call_with(*task().arguments, scalars).request(task().batch);
    request.omitted.reset();
    return tensors_for(request)[Names{"tensor", task().arguments->tensors}.claim(name)];
  });
}

void NamedLayer::run(std::span<const kernpick_tensor> tensors,
                     std::span<const kernpick_scalar> scalars) {
  HostTensors hosts{};
  const Call call = naming(task().text, [&] {
    Call named = call_with(*task().arguments, scalars);
    Names known{"tensor", task().arguments->tensors};
    for (const kernpick_tensor& tensor : tensors) {
      const std::size_t slot = known.claim(tensor.name);
      named.tensors[slot] = {tensor.mem, tensor.offset};
      hosts[slot] = host_start(tensor);
    }
    return named;
  });
  hosts == HostTensors{} ? Layer::run(call) : run_with_lent(call, hosts);
}

void NamedLayer::run_with_lent(Call call, const HostTensors& hosts) {
  Request request = call.request(task().batch);
  for (std::size_t slot = 0; slot < hosts.size(); ++slot) {
    if (hosts[slot] != nullptr) request.omitted[slot] = false;
  }
  const std::vector<Tensor> tensors = naming(task().text, [&] { return tensors_for(request); });

  // A tensor that is not used may be empty, but the layer must still see that it was given.
  alignas(Index) std::array<std::byte, sizeof(Index)> unused{};
  const auto bytes_of = [&](std::size_t slot) -> std::span<std::byte> {
    if (!tensors[slot].is_used()) return unused;
    return {hosts[slot], static_cast<std::size_t>(tensors[slot].bytes())};
  };
  std::vector<Lent::Piece> pieces;
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    if (hosts[slot] == nullptr) continue;
    naming(task().text, [&] { require_aligned(hosts[slot], tensors[slot]); });
    pieces.push_back({bytes_of(slot), tensors[slot].is_result()});
  }
  const Lent lent{context().queue, std::move(pieces)};
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    if (hosts[slot] != nullptr) call.tensors[slot] = lent.find(bytes_of(slot).data());
  }
  Layer::run(call);
  lent.take_back();
  context().queue.report_bad_index();
}

}  // namespace kernpick::detail

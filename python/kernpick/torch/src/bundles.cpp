#include "bundles.hpp"

#include <bit>
#include <span>
#include <unordered_set>

namespace kernpick::aten {
namespace {

constexpr Index most_elements = 1 << 18;
constexpr std::size_t most_in_a_bundle = 256;

// As many parts at a time as the library takes.
template <class Interface>
void move_parts(std::span<const Tensor> parts, const Tensor& whole, Index padded_size) {
  for (Memory next = memory(whole); !parts.empty();) {
    Concatenate op{.padded_size = padded_size, .type = layer_type({whole})};
    typename Interface::Args args{.whole = next};
    for (; !parts.empty() && op.sizes.size() < Concatenate::most_parts; parts = parts.subspan(1)) {
      args.parts.at(op.sizes.size()) = memory(parts.front());
      op.sizes.push_back(parts.front().numel());
      next.offset += std::max(op.sizes.back(), padded_size) * whole.itemsize();
    }
    run_on<Interface>(whole, op, args);
  }
}

// A few sizes, so that there are few bundles.
Index padded_size_for(Index elements) {
  Index size = 4096;
  while (size < elements) size *= 4;
  return size;
}

// What the places of a bundle have in common. It is empty if this one must stay alone.
Ints kind_of(std::size_t place, const std::vector<Tensors>& lists,
             const std::vector<std::vector<Scalar>>& scalars) {
  const Tensor& first = lists.front()[place];
  Ints kind;
  for (const Tensors& list : lists) {
    const Tensor& each = list[place];
    if (!is_worth_bundling(each) || each.device() != first.device() || !lie_alike(each, first))
      return {};
    kind.insert(kind.end(), {each.device().index(), static_cast<Index>(each.scalar_type())});
  }
  for (const std::vector<Scalar>& list : scalars) {
    if (list[place].isComplex()) return {};
    kind.push_back(std::bit_cast<Index>(list[place].toDouble()));
  }
  return kind;
}

}  // namespace

bool is_worth_bundling(const Tensor& tensor) {
  return tensor.is_privateuseone() && tensor.is_floating_point() &&
         is_supported(tensor.scalar_type()) && tensor.numel() > 0 &&
         tensor.numel() <= most_elements && tensor.is_non_overlapping_and_dense() &&
         !tensor.is_neg();
}

void join(const Tensors& parts, const Tensor& whole, Index padded_size) {
  move_parts<Forward<Concatenate>>(parts, whole, padded_size);
}

Tensors Bundle::members(const Tensors& list) const {
  Tensors some;
  for (const std::size_t place : places) some.push_back(list[place]);
  return some;
}

Tensor Bundle::joined(const Tensors& list) const {
  const Tensors parts = members(list);
  if (is_single()) return parts.front();
  Index elements = 0;
  for (const Tensor& part : parts) elements += std::max(part.numel(), padded_size);
  Tensor whole = parts.front().new_empty({elements});
  join(parts, whole, padded_size);
  return whole;
}

void Bundle::split(const Tensor& whole, const Tensors& list) const {
  if (is_single()) return;
  const Tensors parts = members(list);
  for (const Tensor& part : parts) part.unsafeGetTensorImpl()->bump_version();
  move_parts<Backward<Concatenate>>(parts, whole, padded_size);
}

std::vector<Bundle> bundles_of(const std::vector<Tensors>& lists, Padding padding,
                               const std::vector<std::vector<Scalar>>& scalars) {
  std::vector<Bundle> bundles;
  std::map<Ints, std::size_t> latest;  // bundle of each kind
  // A tensor that comes twice must be written twice, in turn.
  std::unordered_set<const void*> seen;
  for (std::size_t place = 0; place < lists.front().size(); ++place) {
    const Tensor& first = lists.front()[place];
    Ints kind = kind_of(place, lists, scalars);
    if (kind.empty() || !seen.insert(first.const_data_ptr()).second) {
      bundles.push_back({{place}});
      continue;
    }
    const Index padded_size = padding == Padding::none ? 0 : padded_size_for(first.numel());
    kind.push_back(padded_size);
    std::size_t& index = latest.try_emplace(kind, bundles.size()).first->second;
    if (index == bundles.size() || bundles[index].places.size() == most_in_a_bundle) {
      index = bundles.size();
      bundles.push_back({{}, padded_size});
    }
    bundles[index].places.push_back(place);
  }
  return bundles;
}

}  // namespace kernpick::aten

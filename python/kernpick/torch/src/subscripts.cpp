// Indexing by several tensors, and by masks.
#include <ATen/ExpandUtils.h>

#include "indexing.hpp"

namespace kernpick::aten {
namespace {

using Subscripts = c10::List<std::optional<Tensor>>;

// It waits for the count. All that is zero goes to one place, before the others.
Tensor flat_nonzero(const Tensor& self) {
  const Tensor is_set = self.to(at::kBool).flatten(), ranks = is_set.cumsum(0);
  const Index count = self.numel() == 0 ? 0 : ranks[-1].item().toLong();
  const Tensor found = ranks.new_empty({count + 1});
  if (count > 0)
    scatter_into(found, 0, ranks * is_set, positions(self.numel(), self), Scatter::Function::copy);
  return found.narrow(0, 1, count);
}

Tensor coordinates_of_nonzero(const Tensor& self) {
  Tensor rest = flat_nonzero(self);
  Tensor coordinates = rest.new_empty({rest.numel(), self.dim()});
  for (Index axis = self.dim() - 1; axis >= 0 && rest.numel() > 0; --axis) {
    coordinates.select(1, axis).copy_(axis == 0 ? rest : rest % self.size(axis));
    if (axis > 0) rest = rest.floor_divide(self.size(axis));
  }
  return coordinates;
}

// The indexed axes side by side, where NumPy puts their result, and one index into all of them.
class Selection {
 public:
  Selection(const Tensor& self, const Subscripts& subscripts) {
    Ints indexed, others;
    std::vector<Tensor> indices;
    Index axis = 0;
    for (const std::optional<Tensor> each : subscripts) {
      if (!each || !each->defined()) {
        ++axis;
        continue;
      }
      const bool is_mask = each->scalar_type() == at::kBool;
      require(is_mask || each->scalar_type() == at::kLong || each->scalar_type() == at::kInt);
      require(axis + (is_mask ? each->dim() : 1) <= self.dim() &&
              (!is_mask || each->sizes() == self.sizes().slice(axis, each->dim())));
      const Tensor given = each->to(self.device());
      for (const Tensor& index : is_mask ? given.nonzero().unbind(1) : std::vector{given}) {
        indices.push_back(index);
        indexed.push_back(axis++);
      }
    }
    require(!indexed.empty() && self.numel() > 0);
    first_ = indexed.back() - indexed.front() < std::ssize(indexed) ? indexed.front() : 0;
    last_ = first_ + std::ssize(indexed) - 1;
    for (axis = 0; axis < self.dim(); ++axis) {
      if (std::ranges::find(indexed, axis) == indexed.end()) others.push_back(axis);
    }
    others.insert(others.begin() + first_, indexed.begin(), indexed.end());
    arranged_ = self.permute(others);

    // A lookup wraps each index round, and checks its range.
    for (axis = first_; const Tensor& index : indices) {
      const Index size = arranged_.size(axis++);
      const Tensor checked = indices.size() == 1 ? index : positions(size, self).take(index);
      flat_index_ = flat_index_.defined() ? checked.add(flat_index_, size) : checked;
    }
  }

  [[nodiscard]] Tensor read() const {
    return flattened().index_select(first_, flat_index_.flatten()).view(sizes());
  }

  void write(Tensor values, bool adds) const {
    require(values.scalar_type() == arranged_.scalar_type());
    while (values.dim() > std::ssize(sizes()) && values.size(0) == 1) values = values.squeeze(0);
    require(at::is_expandable_to(values.sizes(), sizes()));
    if (flat_index_.numel() == 0) return;
    const Tensor flat = flattened();
    Ints slices = flat.sizes().vec();
    slices[first_] = flat_index_.numel();
    scatter_into(flat, first_, along(first_, flat_index_, flat.dim()),
                 values.to(flat.device()).expand(sizes()).reshape(slices),
                 adds ? Scatter::Function::add : Scatter::Function::copy);
    if (!flat.is_alias_of(arranged_)) arranged_.copy_(flat.view(arranged_.sizes()));
  }

 private:
  [[nodiscard]] Tensor flattened() const { return arranged_.flatten(first_, last_); }
  [[nodiscard]] Ints sizes() const {
    Ints all = arranged_.sizes().vec();
    all.insert(all.erase(all.begin() + first_, all.begin() + last_ + 1),
               flat_index_.sizes().begin(), flat_index_.sizes().end());
    return all;
  }

  Tensor arranged_, flat_index_;
  Index first_ = 0, last_ = 0;
};

// The host's kernel must be given indices that are there too.
Subscripts on_host(const Subscripts& subscripts) {
  Subscripts copies;
  for (const std::optional<Tensor> each : subscripts)
    copies.push_back(each && each->defined() ? std::optional{each->cpu()} : std::nullopt);
  return copies;
}

Tensor read_selection(const Tensor& self, const Subscripts& subscripts) {
  if (self.is_cpu()) return self.index(on_host(subscripts));
  return Selection{self, subscripts}.read();
}

Tensor write_selection(const Tensor& self, const Subscripts& subscripts, const Tensor& values,
                       bool adds, bool /*is_unchecked*/) {
  if (self.is_cpu()) return self.index_put_(on_host(subscripts), values.cpu(), adds);
  // One mask and one value need no count of the elements.
  const std::optional<Tensor> mask = subscripts.size() == 1 ? subscripts.get(0) : std::nullopt;
  if (!adds && values.dim() == 0 && mask && mask->defined() && mask->scalar_type() == at::kBool &&
      mask->sizes() == self.sizes())
    return self.masked_fill_(mask->to(self.device()), values);
  Selection{self, subscripts}.write(values, adds);
  return self;
}

Tensor repeated_positions(const Tensor& repeats, std::optional<Index> known_total) {
  require(repeats.dim() == 1 && repeats.numel() > 0 &&
          (known_total || repeats.min().item().toLong() >= 0));
  const Tensor ends = repeats.cumsum(0);
  const Index total = known_total ? *known_total : ends[-1].item().toLong();
  return at::searchsorted(ends, positions(total, repeats), repeats.scalar_type() == at::kInt, true);
}

const Definitions subscript_kernels{[] {
  define("nonzero", coordinates_of_nonzero);
  define("nonzero_static", [](const Tensor& self, Index count, Index filling) {
    require(count >= 0);
    const Tensor found = coordinates_of_nonzero(self).slice(0, 0, count);
    return at::cat({found, found.new_full({count - found.size(0), self.dim()}, filling)});
  });
  define("index", read_selection);
  define("_index_put_impl_", write_selection);
  define("masked_select", [](const Tensor& self, const Tensor& mask) {
    require(mask.scalar_type() == at::kBool);
    const std::vector<Tensor> both = at::broadcast_tensors({self, mask});
    return both[0].take(flat_nonzero(both[1]));
  });
  define("masked_scatter_", [](const Tensor& self, const Tensor& mask, const Tensor& source) {
    require(mask.scalar_type() == at::kBool && source.scalar_type() == self.scalar_type() &&
            source.numel() > 0);
    const Tensor ranks = mask.expand_as(self).flatten().cumsum(0).view(self.sizes());
    return at::where(mask, source.take((ranks - 1).clamp_min(0)), self);
  });
  define("repeat_interleave", repeated_positions);
}};

}  // namespace
}  // namespace kernpick::aten

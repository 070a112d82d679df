// A Call is an Args struct with its type erased. Arguments says how the two correspond.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include <kernpick/memory.hpp>

#include "plan/plan.hpp"

namespace kernpick::detail {

// Of one Args struct. A signature that has more is refused when it is made.
inline constexpr std::size_t most_tensors = 33, most_sizes = 4, most_scalars = 6;

// Replacements for some of a descriptor's sizes.
using Sizes = std::array<std::optional<Index>, most_sizes>;

// What may differ between two calls of one layer and changes the plan.
struct Request {
  Index batch = 0;
  bool accumulate = false;
  Sizes sizes{};
  bool training = true;
  std::bitset<most_tensors> omitted{};     // the slots that are null
  std::bitset<most_tensors> misaligned{};  // those that start off 16 bytes

  // Whether the batch or one of the sizes is 0.
  [[nodiscard]] bool has_a_zero() const {
    return batch == 0 || std::ranges::count(sizes, std::optional<Index>{0}) > 0;
  }

  bool operator==(const Request&) const = default;
};

struct Call {
  std::array<Memory, most_tensors> tensors{};
  std::array<Number, most_scalars> scalars{};
  std::optional<Index> batch{};
  bool accumulate = false;
  Sizes sizes{};
  bool training = true;

  [[nodiscard]] Request request(Index tuned_batch) const {
    Request request{batch.value_or(tuned_batch), accumulate, sizes, training};
    for (std::size_t slot = 0; slot < tensors.size(); ++slot)
      request.omitted[slot] = tensors[slot].mem == nullptr;
    return request;
  }
};

// A kind of number that calls carry.
struct Scalar {
  std::string_view name;
  bool is_real;
  std::array<Number, 2> in_trials;          // in the first check, and in the later ones
  void (*require_valid)(Number) = nullptr;  // if not every value is
  std::string_view replaced_by{};  // a tensor that holds it on the device, in calls that use that
  bool is_constant = false;        // it is a Constant, and so both real and an integer
};

// The members of an Args struct, in the order of their slots in a Call.
struct Arguments {
  std::vector<std::string_view> tensors{};
  std::vector<std::string_view> sizes{};  // each shortens the descriptor's field of the same name
  std::vector<Scalar> scalars{};
  bool has_batch = false;  // and `accumulate`
  bool has_training = false;
  Call defaults{};

  std::function<Call(const void* args)> call_of{};
  // Makes the Args of a call, and passes them to `use`.
  std::function<void(const Call&, const std::function<void(const void* args)>& use)> with_args{};
};

}  // namespace kernpick::detail

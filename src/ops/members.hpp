// An Args struct, described by its members' names and pointers.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kernpick/strided.hpp>

#include "plan/call.hpp"

namespace kernpick::detail {

template <class Args>
struct Members {
  using ScalarMember =
      std::variant<float Args::*, std::int64_t Args::*, std::uint64_t Args::*, Constant Args::*>;

  std::vector<std::pair<std::string_view, Memory Args::*>> tensors;
  std::vector<std::pair<std::string_view, std::optional<Index> Args::*>> sizes{};
  std::vector<std::pair<Scalar, ScalarMember>> scalars{};
  bool Args::*training = nullptr;
  std::optional<Index> Args::*batch = nullptr;
  bool Args::*accumulate = nullptr;
  // The tensors of an array, which come after the others. Only an Args struct with `parts` has
  // them.
  std::vector<std::string_view> parts{};

  // Calls `pair` with each member and its place in the Call.
  template <class AnyArgs, class AnyCall, class Pair>
  void match(AnyArgs& args, AnyCall& call, Pair pair) const {
    for (std::size_t i = 0; i < tensors.size(); ++i) pair(args.*tensors[i].second, call.tensors[i]);
    if constexpr (requires { args.parts; }) {
      for (std::size_t i = 0; i < parts.size(); ++i)
        pair(args.parts.at(i), call.tensors[tensors.size() + i]);
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) pair(args.*sizes[i].second, call.sizes[i]);
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      const auto with_number = [&]<class Value>(Value Args::*member) {
        if constexpr (std::is_same_v<Value, Constant>) {
          pair((args.*member).real, call.scalars[i].real);
          pair((args.*member).integer, call.scalars[i].integer);
        } else if constexpr (std::is_integral_v<Value>) {
          pair(args.*member, call.scalars[i].integer);
        } else {
          pair(args.*member, call.scalars[i].real);
        }
      };
      std::visit(with_number, scalars[i].second);
    }
    if (training != nullptr) pair(args.*training, call.training);
    if (batch != nullptr) pair(args.*batch, call.batch);
    if (accumulate != nullptr) pair(args.*accumulate, call.accumulate);
  }
};

template <class Args>
Arguments arguments_of(const Members<Args>& members) {
  if (members.tensors.size() + members.parts.size() > most_tensors ||
      members.sizes.size() > most_sizes || members.scalars.size() > most_scalars)
    fail(ErrorCode::driver, "an Args struct has more members than a Call has slots");
  Arguments arguments{.has_batch = members.batch != nullptr,
                      .has_training = members.training != nullptr};
  for (const auto& [name, member] : members.tensors) arguments.tensors.push_back(name);
  arguments.tensors.insert(arguments.tensors.end(), members.parts.begin(), members.parts.end());
  for (const auto& [name, member] : members.sizes) arguments.sizes.push_back(name);
  for (const auto& [scalar, member] : members.scalars) arguments.scalars.push_back(scalar);
  arguments.call_of = [members](const void* args) {
    Call call;
    members.match(*static_cast<const Args*>(args), call,
                  [](const auto& member, auto& place) { place = member; });
    return call;
  };
  arguments.with_args = [members](const Call& call, const std::function<void(const void*)>& use) {
    Args args;
    members.match(args, call, [](auto& member, const auto& place) { member = place; });
    use(&args);
  };
  const Args defaults;
  arguments.defaults = arguments.call_of(&defaults);
  return arguments;
}

// For the usual Args, which also have `batch` and `accumulate`.
template <class Args>
Arguments batched(Members<Args> members) {
  members.batch = &Args::batch;
  members.accumulate = &Args::accumulate;
  return arguments_of(members);
}

}  // namespace kernpick::detail

// Between an operation's Args and a Call, which is the same with its type erased.
#pragma once

#include <type_traits>

#include "ops/slots.hpp"
#include "runtime/call.hpp"

namespace kernpick::detail {

// Calls `pair` with the name of each field that is not a tensor, the field, and its place.
template <class Args, class AnyCall, class Pair>
void match_scalars(Args& args, AnyCall& call, Pair pair) {
  if constexpr (requires { args.batch; }) {
    pair("batch", args.batch, call.batch);
    pair("accumulate", args.accumulate, call.accumulate);
  }
  if constexpr (requires { args.k; }) {
    pair("m", args.m, call.sizes[0]);
    pair("n", args.n, call.sizes[1]);
    pair("k", args.k, call.sizes[2]);
  }
  if constexpr (requires { args.rows; }) {
    pair("rows", args.rows, call.sizes[0]);
    pair("size", args.size, call.sizes[1]);
  }
  if constexpr (requires { args.learning_rate; })
    pair("learning_rate", args.learning_rate, call.scalars.learning_rate);
  if constexpr (requires { args.grad_loss; })
    pair("grad_loss", args.grad_loss, call.scalars.grad_loss);
  if constexpr (requires { args.step; }) pair("step", args.step, call.scalars.step);
  if constexpr (requires { args.seed; }) pair("seed", args.seed, call.scalars.seed);
  if constexpr (requires { args.training; }) pair("training", args.training, call.training);
}

// Calls `pair` with each field of the Args and its place in the Call.
template <class Args, class AnyCall, class Pair>
void match(Args& args, AnyCall& call, Pair pair) {
  std::size_t slot = 0;
  for (const auto tensor : Slots<std::remove_const_t<Args>>::tensors)
    pair(args.*tensor, call.tensors[slot++]);
  match_scalars(args, call,
                [&](const char* /*name*/, auto& field, auto& place) { pair(field, place); });
}

template <class Args>
Call call_of(const Args& args) {
  Call call;
  match(args, call, [](const auto& field, auto& place) { place = field; });
  return call;
}

template <class Args>
Args args_of(const Call& call) {
  Args args;
  match(args, call, [](auto& field, const auto& place) { field = place; });
  return args;
}

}  // namespace kernpick::detail

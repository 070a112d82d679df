// Auto and Fixed: the typed faces of Layer.
#include <kernpick/auto.hpp>
#include <kernpick/problem.hpp>

#include "api/layer.hpp"
#include "ops/operations.hpp"

namespace kernpick {
namespace {

using detail::Call;
using detail::Direction;

template <class Interface>
detail::Task task_for(const typename Interface::Descriptor& op) {
  using Op = typename Interface::Descriptor;
  if (std::is_same_v<Interface, Forward<Op>>) return detail::make_task(op, Direction::forward);
  return detail::make_task(op, std::is_same_v<Interface, Backward<Op>>
                                   ? Direction::backward
                                   : Direction::backprop_weights);
}

// Calls `pair` with each field of the Args and its place in the Call.
template <class Args, class AnyCall, class Pair>
void match(Args& args, AnyCall& call, Pair pair) {
  using Slots = detail::Slots<std::remove_const_t<Args>>;
  std::size_t slot = 0;
  for (const auto tensor : Slots::tensors) pair(args.*tensor, call.tensors[slot++]);
  if constexpr (requires { Slots::scalars; }) {
    slot = 0;
    for (const auto scalar : Slots::scalars) pair(args.*scalar, call.scalars[slot++]);
  }
  if constexpr (requires { args.batch; }) {
    pair(args.batch, call.batch);
    pair(args.accumulate, call.accumulate);
  }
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

}  // namespace

void detail::ReleaseLayer::operator()(Layer* layer) const { delete layer; }

template <class Interface>
Auto<Interface>::Auto(const Context& context, const typename Interface::Descriptor& op)
    : layer_(new detail::Layer(context, task_for<Interface>(op))) {}

template <class Interface>
void Auto<Interface>::add(const std::string& name, std::unique_ptr<Interface> candidate) {
  std::function<void(const Call&)> run_it;
  if (candidate) {
    run_it = [shared = std::shared_ptr{std::move(candidate)}](const Call& call) {
      shared->run(args_of<typename Interface::Args>(call));
    };
  }
  layer_->add(name, std::move(run_it));
}

template <class Interface>
void Auto<Interface>::prepare() {
  layer_->prepare();
}

template <class Interface>
void Auto<Interface>::run(const typename Interface::Args& args) {
  layer_->run(call_of(args));
}

template <class Interface>
Report Auto<Interface>::report() const {
  return layer_->report();
}

template <class Interface>
Fixed<Interface>::Fixed(const Context& context, const typename Interface::Descriptor& op,
                        const std::string& name)
    : layer_(new detail::Layer(context, task_for<Interface>(op))) {
  layer_->fix(name);
}

template <class Interface>
void Fixed<Interface>::run(const typename Interface::Args& args) {
  layer_->run(call_of(args));
}

template <class Interface>
Report Fixed<Interface>::report() const {
  return layer_->report();
}

template <class Interface>
Problem Problem::of(const typename Interface::Descriptor& op) {
  return Problem{task_for<Interface>(op).text};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define KERNPICK_PROVIDE(Interface) \
  template class Auto<Interface>;   \
  template class Fixed<Interface>;  \
  template Problem Problem::of<Interface>(const Interface::Descriptor&)
// NOLINTEND(bugprone-macro-parentheses)

KERNPICK_PROVIDE(Forward<Conv2d>);
KERNPICK_PROVIDE(Backward<Conv2d>);
KERNPICK_PROVIDE(BackpropWeights<Conv2d>);
KERNPICK_PROVIDE(Forward<ConvTranspose2d>);
KERNPICK_PROVIDE(Backward<ConvTranspose2d>);
KERNPICK_PROVIDE(BackpropWeights<ConvTranspose2d>);
KERNPICK_PROVIDE(Forward<Dense>);
KERNPICK_PROVIDE(Backward<Dense>);
KERNPICK_PROVIDE(BackpropWeights<Dense>);
KERNPICK_PROVIDE(Forward<MatMul>);
KERNPICK_PROVIDE(Forward<Activate>);
KERNPICK_PROVIDE(Backward<Activate>);
KERNPICK_PROVIDE(Forward<MaxPool2d>);
KERNPICK_PROVIDE(Backward<MaxPool2d>);
KERNPICK_PROVIDE(Forward<SoftmaxCrossEntropy>);
KERNPICK_PROVIDE(Backward<SoftmaxCrossEntropy>);
KERNPICK_PROVIDE(Forward<Sgd>);

}  // namespace kernpick

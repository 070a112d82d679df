// Auto and Fixed: the typed faces of Layer.
#include <kernpick/auto.hpp>
#include <kernpick/problem.hpp>

#include "api/args.hpp"
#include "api/layer.hpp"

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
      shared->run(detail::args_of<typename Interface::Args>(call));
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
  layer_->run(detail::call_of(args));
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
  layer_->run(detail::call_of(args));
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
#define KERNPICK_WITH_GRADIENT(Op) \
  KERNPICK_PROVIDE(Forward<Op>);   \
  KERNPICK_PROVIDE(Backward<Op>)
#define KERNPICK_WITH_WEIGHTS(Op) \
  KERNPICK_WITH_GRADIENT(Op);     \
  KERNPICK_PROVIDE(BackpropWeights<Op>)
// NOLINTEND(bugprone-macro-parentheses)

KERNPICK_WITH_WEIGHTS(Conv2d);
KERNPICK_WITH_WEIGHTS(ConvTranspose2d);
KERNPICK_WITH_WEIGHTS(Dense);
KERNPICK_WITH_WEIGHTS(BatchNorm);
KERNPICK_WITH_WEIGHTS(LayerNorm);
KERNPICK_WITH_GRADIENT(MatMul);
KERNPICK_WITH_GRADIENT(Activate);
KERNPICK_WITH_GRADIENT(MaxPool2d);
KERNPICK_WITH_GRADIENT(AvgPool2d);
KERNPICK_WITH_GRADIENT(Softmax);
KERNPICK_WITH_GRADIENT(SoftmaxCrossEntropy);
KERNPICK_WITH_GRADIENT(SquaredLoss);
KERNPICK_WITH_GRADIENT(Dropout);
KERNPICK_WITH_GRADIENT(Add);
KERNPICK_PROVIDE(Forward<Sgd>);
KERNPICK_PROVIDE(Forward<Adagrad>);
KERNPICK_PROVIDE(Forward<RmsProp>);
KERNPICK_PROVIDE(Forward<Adadelta>);
KERNPICK_PROVIDE(Forward<Adam>);
KERNPICK_PROVIDE(Forward<AdamW>);

}  // namespace kernpick

#include <kernpick/ops/optimizers.hpp>

#include <bit>
#include <cmath>

#include "cores/map.hpp"
#include "ops/definition.hpp"

namespace kernpick::detail::shared {
#include "map/optimizer_rules.h"
}

namespace kernpick {
namespace detail {
namespace {

// By its bits, since a processor may be set to take so small a number for 0.
void require_a_rate(Number rate) {
  if (std::bit_cast<int>(rate.real) == std::bit_cast<int>(no_learning_rate))
    refuse(".learning_rate is needed");
}

void require_a_step(Number step) {
  if (step.integer < 1) refuse(".step is {}, and steps count from 1", step.integer);
}

// Adam's corrections magnify rounding errors at an early step, so that one has a small rate.
constexpr Scalar learning_rate{"learning_rate", true, {{{0.125F}, {0.002F}}}, require_a_rate};
constexpr Scalar step{
    "step", false, {{{.integer = 700}, {.integer = 3}}}, require_a_step, "steps_taken"};

using shared::Rule;

struct State {
  std::string_view name{};
  bool is_kept = false;
  bool holds_squares = false;
};

// The job of any of the descriptors.
struct Optimizer : Invocation {
  Index size;
  bool loss_scaling;
  Rule rule;
  State first, second{};
  Index parts = 1;
};

void add_steps(Plan& plan, const Optimizer& job, Index width) {
  const Rule& rule = job.rule;
  const auto state = [&](const State& kept) { return kept.is_kept ? job[kept.name] : Address{}; };
  const bool is_adam = rule.kind == shared::ADAM;
  const auto launch = [&](const auto& mean_correction, const auto& root_correction) {
    launch_map(plan, "optimizer", "optimize", {job.type}, job.size, width, rule,
               job.scalar("learning_rate"), mean_correction, root_correction,
               int32(job.size / job.parts), job["loss_scale"], job["overflow"],
               is_adam ? job["steps_taken"] : Address{}, job["grad_weights"], job["weights"],
               state(job.first), state(job.second), job["rounded_weights"]);
  };
  if (!is_adam || job.loss_scaling) return launch(1.0F, 1.0F);
  // The share of a running mean that is not its start at zero.
  const auto filled = [](double weight, Number steps) {
    return 1 - std::pow(weight, steps.integer);
  };
  launch(
      job.scalar("step", [=](Number steps) -> float { return 1 / filled(rule.momentum, steps); }),
      job.scalar("step",
                 [=](Number steps) -> float { return 1 / std::sqrt(filled(rule.memory, steps)); }));
}

std::vector<Tensor> tensors_of(const Optimizer& job, Precision /*precision*/) {
  const Rule& rule = job.rule;
  require_between("momentum", rule.momentum, 0);
  require_between("weight_decay", rule.weight_decay + rule.decoupled_decay, 0);
  require_positive("epsilon", rule.epsilon);
  const double scale = 1 + rule.momentum + rule.weight_decay + rule.decoupled_decay;
  // Square roots and quotients are allowed three roundings each.
  const Tolerance tolerance = roundings(rule.kind <= shared::NESTEROV ? 4 * scale : 16 * scale);
  const auto state = [&](const State& kept) {
    return updates(kept.name, {job.size}, tolerance,
                   kept.holds_squares ? Values{0.25, 1} : Values{})
        .of_type(DataType::float32)
        .only_if(kept.is_kept);
  };
  return {reads("grad_weights", {job.size}),
          state({"weights", true}),
          state(job.first),
          state(job.second),
          writes("rounded_weights", {job.size}, tolerance)
              .only_if(is_narrow(job.type) && job.gives("rounded_weights"), Tensor::Use::forbidden),
          scaling_tensor("loss_scale", job.loss_scaling, {1, 2}),
          scaling_tensor("overflow", job.loss_scaling, {0, 0}),
          scaling_tensor("steps_taken", job.loss_scaling, {600, 700}, job.parts)};
}

Optimizer optimizer_of(const Job<Sgd>& job) {
  const Sgd& op = job.op;
  if (op.nesterov && op.momentum == 0) refuse("nesterov is set, and needs a momentum above 0");
  return {
      job,
      op.size,
      op.loss_scaling,
      {op.nesterov ? shared::NESTEROV : shared::SGD, op.momentum, 0, 1, op.weight_decay, 0, 0, 0},
      {"velocity", op.momentum != 0}};
}

Optimizer optimizer_of(const Job<Adagrad>& job) {
  const Adagrad& op = job.op;
  return {job,
          op.size,
          op.loss_scaling,
          {shared::ADAGRAD, 0, 0, op.epsilon, op.weight_decay, 0, 0, 0},
          {"sum_of_squares", true, true}};
}

Optimizer optimizer_of(const Job<RmsProp>& job) {
  const RmsProp& op = job.op;
  require_between("alpha", op.alpha, 0, 1);
  return {job,
          op.size,
          op.loss_scaling,
          {shared::RMSPROP, op.momentum, op.alpha, op.epsilon, op.weight_decay, 0, 0, 0},
          {"mean_square", true, true},
          {"velocity", op.momentum != 0}};
}

Optimizer optimizer_of(const Job<Adadelta>& job) {
  const Adadelta& op = job.op;
  require_between("rho", op.rho, 0, 1);
  return {job,
          op.size,
          op.loss_scaling,
          {shared::ADADELTA, 0, op.rho, op.epsilon, op.weight_decay, 0, 0, 0},
          {"mean_square", true, true},
          {"mean_square_change", true, true}};
}

template <class AdamOrAdamW>
Optimizer optimizer_of(const Job<AdamOrAdamW>& job) {
  const AdamOrAdamW& op = job.op;
  constexpr float below_one = 1 - 0x1p-24F;
  require_between("beta1", op.beta1, 0, below_one);
  require_between("beta2", op.beta2, 0, below_one);
  if (op.parts > 1 && !op.loss_scaling) refuse("parts is {}, and needs loss_scaling", op.parts);
  if (op.parts > 1 && op.size % (16 * op.parts) != 0)
    refuse("size is {}, and a multiple of 16 times parts ({}) is needed", op.size, op.parts);
  Rule rule{shared::ADAM,       op.beta1,          op.beta2, op.epsilon, 0, 0,
            std::log(op.beta1), std::log(op.beta2)};
  (std::is_same_v<AdamOrAdamW, AdamW> ? rule.decoupled_decay : rule.weight_decay) = op.weight_decay;
  return {job,     op.size, op.loss_scaling, rule, {"mean", true}, {"mean_square", true, true},
          op.parts};
}

// The rule's own fields, with those that all have around them.
template <class Op>
Fields with_common_fields(Op& op, Fields own) {
  own.insert(own.begin(), varying(required("size", &op.size)));
  own.insert(own.end(), {{"type", &op.type}, {"loss_scaling", &op.loss_scaling}});
  return own;
}

template <class Op>
Definition<Op, Optimizer> optimizer(std::string_view name, Fields (*fields)(Op&),
                                    Members<typename Op::ForwardArgs> members,
                                    std::initializer_list<std::string_view> examples) {
  using F = typename Op::ForwardArgs;
  members.tensors.insert(members.tensors.end(), {{"rounded_weights", &F::rounded_weights},
                                                 {"loss_scale", &F::loss_scale},
                                                 {"overflow", &F::overflow}});
  return {.name = name,
          .fields = fields,
          .forward = arguments_of(members),
          .convert = optimizer_of,
          .tensors = tensors_of,
          .flops =
              [](const Optimizer& job) {
                return (job.rule.kind <= shared::NESTEROV ? 6 : 14) * job.size;
              },
          .families = map_families<Optimizer, add_steps>,
          .examples = examples};
}

Definition<Sgd, Optimizer> sgd() {
  using F = Sgd::ForwardArgs;
  return optimizer<Sgd>("sgd",
                        [](auto& op) -> Fields {
                          return with_common_fields(op, {{"momentum", &op.momentum},
                                                         {"weight_decay", &op.weight_decay, 0},
                                                         {"nesterov", &op.nesterov}});
                        },
                        {.tensors = {{"grad_weights", &F::grad_weights},
                                     {"weights", &F::weights},
                                     {"velocity", &F::velocity}},
                         .scalars = {{learning_rate, &F::learning_rate}}},
                        {"size=1031", "size=4099 momentum=0.9 weight_decay=0.01 nesterov=true"});
}

Definition<Adagrad, Optimizer> adagrad() {
  using F = Adagrad::ForwardArgs;
  return optimizer<Adagrad>("adagrad",
                            [](auto& op) -> Fields {
                              return with_common_fields(op, {{"epsilon", &op.epsilon},
                                                             {"weight_decay", &op.weight_decay}});
                            },
                            {.tensors = {{"grad_weights", &F::grad_weights},
                                         {"weights", &F::weights},
                                         {"sum_of_squares", &F::sum_of_squares}},
                             .scalars = {{learning_rate, &F::learning_rate}}},
                            {"size=1031"});
}

Definition<RmsProp, Optimizer> rmsprop() {
  using F = RmsProp::ForwardArgs;
  return optimizer<RmsProp>("rmsprop",
                            [](auto& op) -> Fields {
                              return with_common_fields(op, {{"alpha", &op.alpha},
                                                             {"epsilon", &op.epsilon},
                                                             {"momentum", &op.momentum},
                                                             {"weight_decay", &op.weight_decay}});
                            },
                            {.tensors = {{"grad_weights", &F::grad_weights},
                                         {"weights", &F::weights},
                                         {"mean_square", &F::mean_square},
                                         {"velocity", &F::velocity}},
                             .scalars = {{learning_rate, &F::learning_rate}}},
                            {"size=1031 momentum=0.5"});
}

Definition<Adadelta, Optimizer> adadelta() {
  using F = Adadelta::ForwardArgs;
  return optimizer<Adadelta>(
      "adadelta",
      [](auto& op) -> Fields {
        return with_common_fields(
            op, {{"rho", &op.rho}, {"epsilon", &op.epsilon}, {"weight_decay", &op.weight_decay}});
      },
      {.tensors = {{"grad_weights", &F::grad_weights},
                   {"weights", &F::weights},
                   {"mean_square", &F::mean_square},
                   {"mean_square_change", &F::mean_square_change}},
       .scalars = {{learning_rate, &F::learning_rate}}},
      {"size=1031"});
}

template <class Op>
Definition<Op, Optimizer> adam(std::string_view name) {
  using F = Adam::ForwardArgs;
  return optimizer<Op>(name,
                       [](auto& op) -> Fields {
                         Fields fields =
                             with_common_fields(op, {{"beta1", &op.beta1},
                                                     {"beta2", &op.beta2},
                                                     {"epsilon", &op.epsilon},
                                                     {"weight_decay", &op.weight_decay}});
                         fields.push_back(varying({"parts", &op.parts, 1}));
                         return fields;
                       },
                       {.tensors = {{"grad_weights", &F::grad_weights},
                                    {"weights", &F::weights},
                                    {"mean", &F::mean},
                                    {"mean_square", &F::mean_square},
                                    {"steps_taken", &F::steps_taken}},
                        .scalars = {{step, &F::step}, {learning_rate, &F::learning_rate}}},
                       {"size=1031"});
}

}  // namespace
}  // namespace detail

const detail::Signature& Sgd::signature() {
  static const auto* const made = detail::define(detail::sgd());
  return *made;
}

std::size_t Sgd::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const Sgd& op) { return detail::print(out, op); }

const detail::Signature& Adagrad::signature() {
  static const auto* const made = detail::define(detail::adagrad());
  return *made;
}

std::size_t Adagrad::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const Adagrad& op) { return detail::print(out, op); }

const detail::Signature& RmsProp::signature() {
  static const auto* const made = detail::define(detail::rmsprop());
  return *made;
}

std::size_t RmsProp::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const RmsProp& op) { return detail::print(out, op); }

const detail::Signature& Adadelta::signature() {
  static const auto* const made = detail::define(detail::adadelta());
  return *made;
}

std::size_t Adadelta::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const Adadelta& op) { return detail::print(out, op); }

const detail::Signature& Adam::signature() {
  static const auto* const made = detail::define(detail::adam<Adam>("adam"));
  return *made;
}

std::size_t Adam::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const Adam& op) { return detail::print(out, op); }

const detail::Signature& AdamW::signature() {
  static const auto* const made = detail::define(detail::adam<AdamW>("adamw"));
  return *made;
}

std::size_t AdamW::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const AdamW& op) { return detail::print(out, op); }

}  // namespace kernpick

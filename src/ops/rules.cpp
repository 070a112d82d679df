#include "ops/rules.hpp"

#include <algorithm>
#include <cmath>

#include "plan/names.hpp"

namespace kernpick::detail {

using Kind = Activation::Kind;

void require_at_least(std::string_view name, Index value, Index least) {
  if (value < least) refuse("{} is {}, and at least {} is needed", name, value, least);
  if (value > max_elements) refuse("{} is {}, and less than 2^31 is needed", name, value);
}

void require_at_least(std::string_view name, Size2d value, Index least) {
  require_at_least(fmt::format("{}.height", name), value.height, least);
  require_at_least(fmt::format("{}.width", name), value.width, least);
}

void require_between(std::string_view name, float value, float least, float most) {
  if (std::isfinite(value) && value >= least && value <= most) return;
  if (std::isfinite(most))
    refuse("{} is {}, and a number from {} to {} is needed", name, value, least, most);
  refuse("{} is {}, and a finite number of {} or more is needed", name, value, least);
}

void require_positive(std::string_view name, float value) {
  if (!std::isnormal(value) || value < 0)
    refuse("{} is {}, and a finite number above 0 is needed", name, value);
}

void require_index_type(std::string_view name, DataType type) {
  if (type != DataType::int32 && type != DataType::int64)
    refuse("{} is {}, and int32 or int64 is needed", name, name_of(type));
}

void require_valid(const Activation& activation, bool for_gradient) {
  const auto [kind, alpha, beta] = activation;
  const std::string_view name = name_of(kind);
  if (!named<Kind>(name)) refuse("activation has no kind {}", static_cast<int>(kind));
  const bool has_alpha = kind == Kind::elu || kind == Kind::leaky_relu || kind == Kind::scaled_tanh;
  if ((!has_alpha && alpha != 1) || (kind != Kind::scaled_tanh && beta != 1)) {
    refuse("activation {} does not take the parameters {} and {}", name, alpha, beta);
  }
  if (!std::isfinite(alpha) || !std::isfinite(beta)) {
    refuse("activation {} has the parameters {} and {}, and finite ones are needed", name, alpha,
           beta);
  }
  if (for_gradient && (alpha < 0 || (alpha == 0 && kind == Kind::scaled_tanh))) {
    refuse("activation {} has alpha {}, and its gradient needs a positive one", name, alpha);
  }
}

bool slope_follows_from_output(const Activation& activation) {
  return activation.kind != Kind::gelu && activation.kind != Kind::gelu_tanh &&
         activation.kind != Kind::silu && activation.kind != Kind::hard_swish;
}

void require_fusable(const Activation& activation, Direction direction) {
  require_valid(activation, direction != Direction::forward);
  if (direction != Direction::forward && !slope_follows_from_output(activation)) {
    refuse(
        "hard swish, GELU and SiLU cannot be differentiated from the output, so they cannot be "
        "fused here; use an Activate layer, or a Dense that keeps its pre_activation");
  }
}

double steepest_slope(const Activation& activation) {
  if (activation.kind == Kind::hard_swish) return 1.5;
  if (!slope_follows_from_output(activation)) return 1.13;
  return std::max(1.0F, std::abs(activation.alpha * activation.beta));
}

Values outputs_of(const Activation& activation) {
  if (activation.kind == Kind::sigmoid) return {0, 1};
  if (activation.kind == Kind::relu6) return {-2, 8};  // past both ends, so that each is met
  if (activation.kind == Kind::hard_sigmoid) return {-0.25, 1.25};
  if (activation.kind == Kind::scaled_tanh) return {-activation.alpha, activation.alpha};
  return {activation.kind == Kind::elu ? -activation.alpha : -1, 1};
}

Tensor scaling_tensor(std::string_view name, bool loss_scaling, Values values, Index count) {
  return reads(name, {count}, values)
      .of_type(DataType::float32)
      .only_if(loss_scaling, Tensor::Use::forbidden);
}

Tensor mean_loss(Tolerance tolerance) {
  return {.name = "loss",
          .use = Tensor::Use::written,
          .shape = {1},
          .tolerance = tolerance,
          .has_own_type = true,
          .if_empty = std::numeric_limits<float>::quiet_NaN()};
}

Tolerance sum_tolerance(Index terms, Precision precision, DataType type, double scale) {
  constexpr double rms_squared = 1.0 / 3;  // of values uniform in [-1, 1]
  const double factor = is_narrow(type) ? 1e-3 : precision == Precision::tf32 ? 5e-3 : 1e-4;
  return {factor * std::sqrt(static_cast<double>(terms)) * rms_squared * scale, 0, factor};
}

// A few values can lie close together by chance; this allows for one set in a billion.
double normalising_gain(Index count, float epsilon) {
  const double by_chance =
      2 * std::pow(1e9, 1 / static_cast<double>(std::max<Index>(count - 1, 1)));
  return std::clamp(1 / std::sqrt(double{epsilon}), 1.0, by_chance);
}

Tolerance roundings(double count) { return {count * 0x1p-23, count * 0x1p-23}; }

}  // namespace kernpick::detail

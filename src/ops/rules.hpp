// What operations share in checking a descriptor and stating their accuracy.
#pragma once

#include <limits>
#include <numeric>
#include <string_view>

#include <kernpick/activation.hpp>
#include <kernpick/size2d.hpp>

#include "plan/task.hpp"

namespace kernpick::detail {

// These throw unless the value is at least `least` and below 2^31.
void require_at_least(std::string_view name, Index value, Index least);
void require_at_least(std::string_view name, Size2d value, Index least);

// Throws unless the value is finite and lies in [least, most].
void require_between(std::string_view name, float value, float least,
                     float most = std::numeric_limits<float>::infinity());
// Throws unless the value is finite and can be divided by.
void require_positive(std::string_view name, float value);

void require_index_type(std::string_view name, DataType type);

// Along one axis, the most taps of a filter or window that meet any one pixel.
constexpr Index taps_of_a_phase(Index taps, Index stride, Index dilation) {
  return ceil_div(taps, stride / std::gcd(stride, dilation));
}

// Along one axis, whether there may be pixels between those that a filter or window meets.
constexpr bool skips_pixels(Index taps, Index stride, Index dilation) {
  return taps < stride || std::gcd(stride, dilation) > 1;
}

// Throws unless the parameters suit the kind, and allow a gradient if one is wanted.
void require_valid(const Activation& activation, bool for_gradient);

bool slope_follows_from_output(const Activation& activation);

// Throws unless the activation can be part of a layer in this direction.
void require_fusable(const Activation& activation, Direction direction);

double steepest_slope(const Activation& activation);
// Values that the activation can put out, for a trial of its gradient.
Values outputs_of(const Activation& activation);

// With their mean, exp overflows unless the largest is subtracted first.
inline constexpr Values trial_logits{.low = -4, .high = 4, .mean = 100};
// The factors of a sum of products. With their mean, they are all positive.
inline constexpr Values trial_factors{.mean = 1};

inline constexpr Scalar grad_loss{"grad_loss", true, {{{0.75F}, {0.5F}}}};
inline constexpr Scalar random_seed{
    "seed", false, {{{.integer = 0x1234'5678'9abc}, {.integer = 0xfedc'ba98'7654}}}};

// Float32 numbers on the device, which a call takes only if its descriptor asks for loss scaling.
Tensor scaling_tensor(std::string_view name, bool loss_scaling, Values values, Index count = 1);

// The result of a loss that is a mean over the batch.
Tensor mean_loss(Tolerance tolerance);

// The accuracy contract for a sum of products of a trial's values.
Tolerance sum_tolerance(Index terms, Precision precision, DataType type, double scale = 1);

// The most that normalising so many of a trial's values can be expected to magnify them.
double normalising_gain(Index count, float epsilon);

// So many float32 roundings of 1, and as many of the value.
Tolerance roundings(double count);

}  // namespace kernpick::detail

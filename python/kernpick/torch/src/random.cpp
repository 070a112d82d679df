// Random numbers and dropout.
#include <cmath>
#include <numbers>

#include "generator.hpp"
#include "pointwise.hpp"

namespace kernpick::aten {
namespace {

using Distribution = Random::Distribution;
using Source = std::optional<at::Generator>;

// The host's kernels would refuse our generators, so a type that the library lacks is drawn as
// float32.
Tensor draw(Distribution distribution, const Tensor& self, const Source& source,
            Random::ForwardArgs args) {
  Tensor output =
      is_supported(self.scalar_type()) ? self : self.new_empty(self.sizes(), at::kFloat);
  args.seed = next_seed(source, self.device());
  if (self.numel() == 0) return self;
  args.output = memory(output);
  run_on<Forward<Random>>(self,
                          {.distribution = distribution,
                           .output = strided(output),
                           .type = type_of(output.scalar_type())},
                          args);
  return output.is_same(self) ? self : self.copy_(output);
}

// In float32, from 0 and short of 1.
Tensor units_like(const Tensor& self, const Source& source) {
  return draw(Distribution::uniform, self.new_empty(self.sizes(), at::kFloat), source, {});
}

// Never 0, so that it may divide.
Tensor exponential_like(const Tensor& self, const Source& source) {
  return units_like(self, source).clamp_min_(0x1p-25).neg_().log1p_().neg_();
}

// Each draw has 24 bits. Eight more than the range needs leave no bias to speak of.
Tensor integers_like(const Tensor& self, Index least, std::optional<Index> end,
                     const Source& source) {
  const ScalarType type = self.scalar_type();
  const int exact_bits = type == at::kDouble  ? 53
                         : type == at::kFloat ? 24
                         : type == at::kHalf  ? 11
                                              : 8;
  const Index most = end                        ? *end - 1
                     : self.is_floating_point() ? Index{1} << exact_bits
                     : type == at::kBool
                         ? 1
                         : std::numeric_limits<Index>::max() >>
                               (64 - 8 * self.itemsize() - (type == at::kByte ? 1 : 0));
  TORCH_CHECK(least <= most, "random_ expects 'from' to be less than 'to', but got from=", least,
              " >= to=", most + 1);
  const std::uint64_t largest =
      static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least);
  Tensor bits;
  for (int drawn = 0; drawn < static_cast<int>(std::bit_width(largest)) + 8; drawn += 24) {
    const Tensor more = units_like(self, source).mul_(0x1p24).to(at::kLong);
    bits = bits.defined() ? more.add_(bits, 1 << 24) : more;
  }
  constexpr Index largest_index = std::numeric_limits<Index>::max();
  if (largest >= largest_index)
    return self.copy_(largest == largest_index ? (bits & largest_index) + least
                                               : bits.clamp(least, most));
  return self.copy_((bits & largest_index) % static_cast<Index>(largest + 1) + least);
}

Tensor normal_around(const Tensor& mean, const Tensor& deviation, const Source& source) {
  TORCH_CHECK(deviation.numel() == 0 || deviation.min().item().toDouble() >= 0,
              "normal expects all elements of std >= 0.0");
  const Tensor noise =
      draw(Distribution::normal, output_for({mean, deviation}, promoted_type({mean, deviation})),
           source, {});
  return noise * deviation + mean;
}

// With no replacement, each category draws a time of arrival, and the first to come are taken.
Tensor sample_categories(const Tensor& weights, Index count, bool replaces, const Source& source) {
  TORCH_CHECK(weights.dim() == 1 || weights.dim() == 2, "prob_dist must be 1 or 2 dim");
  TORCH_CHECK(count > 0 && (replaces || count <= weights.size(-1)), "cannot sample ", count, " of ",
              weights.size(-1), " categories");
  const Tensor sums = widened(weights).cumsum(-1), totals = sums.narrow(-1, -1, 1);
  TORCH_CHECK(((weights >= 0).all() & (totals.isfinite() & (totals > 0)).all()).item().toBool(),
              "probability tensor contains either `inf`, `nan` or element < 0, or sums to 0");
  if (!replaces || count == 1) {
    const Tensor speeds = weights / exponential_like(weights, source);
    return count == 1 ? speeds.argmax(-1, true) : std::get<1>(speeds.topk(count));
  }
  Ints sizes = weights.sizes().vec();
  sizes.back() = count;
  return at::searchsorted(sums / totals, units_like(weights.new_empty(sizes), source), false, true);
}

Tensor masked_and_scaled(const Tensor& values, const Tensor& mask, double scale) {
  Tensor output = output_for({values, mask}, values.scalar_type());
  apply(Pointwise::Function::add_product, {at::scalar_tensor(0), values, mask},
        values.scalar_type(), output, scale);
  return output;
}

Values drop_out(const Tensor& input, double probability, std::optional<bool> is_training) {
  if (!is_training.value_or(true)) return {input.clone(), at::ones_like(input, at::kBool)};
  const Tensor mask = at::empty_like(input, at::kBool).bernoulli_(1 - probability);
  return {at::native_dropout_backward(input, mask, probability < 1 ? 1 / (1 - probability) : 0),
          mask};
}

const Definitions random_kernels{[] {
  define("uniform_", [](const Tensor& self, float low, float high, const Source& source) {
    return draw(Distribution::uniform, self, source, {.low = low, .high = high});
  });
  define("normal_", [](const Tensor& self, float mean, float deviation, const Source& source) {
    return draw(Distribution::normal, self, source, {.mean = mean, .deviation = deviation});
  });
  define("bernoulli_", [](const Tensor& self, const Tensor& probability, const Source& source) {
    if (probability.is_cpu() && probability.dim() == 0)
      return draw(Distribution::bernoulli, self, source,
                  {.probability = probability.item().toFloat()});
    return self.copy_(units_like(self, source) < probability.to(self.device()));
  });
  define("bernoulli", [](const Tensor& probability, const Source& source) {
    return at::empty_like(probability).bernoulli_(probability, source);
  });
  define("normal", normal_around);
  define("exponential_", [](const Tensor& self, double rate, const Source& source) {
    return require(rate > 0), exponential_like(self, source) / rate;
  });
  define("geometric_", [](const Tensor& self, double probability, const Source& source) {
    require(probability > 0 && probability < 1);
    return self.copy_((exponential_like(self, source) / -std::log1p(-probability)).ceil());
  });
  define("log_normal_",
         [](const Tensor& self, double mean, double deviation, const Source& source) {
           return self.normal_(mean, deviation, source).exp_();
         });
  define("cauchy_", [](const Tensor& self, double median, double width, const Source& source) {
    return require(width > 0),
           ((units_like(self, source) - 0.5) * std::numbers::pi).tan() * width + median;
  });
  define("random_", [](const Tensor& self, const Source& source) {
    return integers_like(self, 0, {}, source);
  });
  define("random_", [](const Tensor& self, Index end, const Source& source) {
    return integers_like(self, 0, end, source);
  });
  define("random_", integers_like);
  define("randperm", [](Index count, const Source& source, const Out& out) {
    return out.new_empty({count}, at::kLong).random_(source).argsort();
  });
  define("multinomial", sample_categories);
  define("native_dropout", drop_out);
  define("native_dropout_backward", masked_and_scaled);
}};

}  // namespace
}  // namespace kernpick::aten

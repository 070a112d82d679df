#include "support/example.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

namespace kernpick::test {
namespace {

constexpr std::size_t guard = 1024;
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

bool is_near(double found, double exact, Tolerance tolerance) {
  if (std::isnan(exact)) return std::isnan(found);
  return found == exact ||
         std::abs(found - exact) <= tolerance.absolute + tolerance.relative * std::abs(exact);
}

// An operand on the device.
class Placed {
 public:
  Placed(const Context& context, const Operand& operand, Manner manner, std::size_t slot)
      : operand_(&operand),
        adds_(manner.accumulate && operand.values.empty()),
        start_((manner.odd_offsets ? guard - 1 - 2 * slot : guard) - manner.shift),
        // NaN shows a stray read. A number shows a stray addition, which NaN would hide.
        before_(std::max(operand.values.size(), operand.exact.size()) + 2 * guard,
                operand.exact.empty() ? not_a_number : 0.25F) {
    std::vector<float> values = operand.values;
    if (values.empty()) values.assign(operand.exact.size(), not_a_number);
    if (adds_) values = rounded(random_values(values.size(), 99), operand.type);
    std::ranges::copy(values, before_.data() + start_);
    buffer_ = Buffer{context, encode(before_, operand.type)};
  }

  [[nodiscard]] Memory memory() const { return {buffer_, start_ * element_bytes(operand_->type)}; }

  // What is wrong, if anything.
  std::string inspect(std::vector<float>* results) const {
    const std::vector<float> after = decode(buffer_.read<std::byte>(), operand_->type);
    Tolerance tolerance = operand_->tolerance;
    if (adds_) tolerance = {tolerance.absolute + 0x1p-22, tolerance.relative + 0x1p-22};
    if (operand_->type == DataType::bfloat16) tolerance.relative += 0x1p-8;
    if (operand_->type == DataType::float16)
      tolerance = {tolerance.absolute + 0x1p-25, tolerance.relative + 0x1p-11};
    for (std::size_t at = 0; at < after.size(); ++at) {
      const std::size_t index = at - start_;
      if (index < operand_->exact.size()) {
        const double exact = operand_->exact[index] + (adds_ ? before_[at] : 0);
        if (!is_near(after[at], exact, tolerance)) {
          return fmt::format("element {} is {}, not {} within {}", index, after[at], exact,
                             tolerance.absolute);
        }
        if (results != nullptr) results->push_back(after[at]);
      } else if (std::bit_cast<int>(after[at]) != std::bit_cast<int>(before_[at])) {
        return fmt::format("element {} was overwritten", static_cast<std::ptrdiff_t>(index));
      }
    }
    return {};
  }

 private:
  const Operand* operand_;
  bool adds_;
  std::size_t start_;
  std::vector<float> before_;
  Buffer buffer_;
};

}  // namespace

std::vector<float> random_values(std::size_t count, unsigned seed, float scale) {
  std::mt19937 engine{seed};
  std::uniform_real_distribution<float> uniform{-scale, scale};
  std::vector<float> values(count);
  for (float& value : values) value = uniform(engine);
  return values;
}

std::vector<float> rounded(std::span<const float> values, DataType type) {
  return decode(encode(values, type), type);
}

testing::AssertionResult check_call(const Context& context, std::span<const Operand> operands,
                                    Manner manner,
                                    const std::function<void(std::span<const Memory>)>& call,
                                    std::vector<float>* results) {
  std::vector<Placed> placed;
  std::vector<Memory> tensors;
  for (const Operand& operand : operands) {
    tensors.push_back(placed.emplace_back(context, operand, manner, placed.size()).memory());
  }
  call(tensors);
  for (std::size_t slot = 0; slot < placed.size(); ++slot) {
    if (const std::string fault = placed[slot].inspect(results); !fault.empty()) {
      return testing::AssertionFailure()
             << fmt::format("operand {}: {} (odd offsets: {}, accumulate: {})", slot, fault,
                            manner.odd_offsets, manner.accumulate);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace kernpick::test

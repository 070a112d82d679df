// Rows that are far longer or shorter than a team of work-items.
#include <cmath>
#include <limits>

#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity(),
                nan = std::numeric_limits<float>::quiet_NaN();

class Rows : public Examiner {
 protected:
  Rows() { list_thoroughly(); }

  static void expect_verified(const std::string& family, const std::string& operation) {
    for (const char* direction : {"forward ", "backward "}) {
      const Report report = verify(context(), Problem{direction + operation});
      const std::vector<std::string> names = usable(report.candidates);
      EXPECT_GT(std::ranges::count(names, family, family_of), 0) << report;
      for (const std::string& name : names)
        EXPECT_EQ(row_of(report, name).outcome, Outcome::verified) << report;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Rows, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Rows, LongOnesAreCutIntoStretches) {
  for (const char* operation :
       {"softmax batch=3 size=20001 scale=-2 lengths=true",
        "softmax_cross_entropy batch=3 classes=20001", "layer_norm batch=1 size=20001",
        "layer_norm batch=19 size=9001 saves_statistics=true",
        "max_pool2d batch=1 channels=3 input=131 window=131",
        "avg_pool2d batch=1 channels=3 input=131 window=131"})
    expect_verified("long_rows", operation);
}

TEST_P(Rows, OnesOfAnyLengthAreHeld) {
  if (target().device.is_cpu) GTEST_SKIP() << "the family is for GPUs";
  for (const char* operation :
       {"softmax batch=2 rows=197 size=197 causal=true type=bfloat16",
        "softmax_cross_entropy batch=37 classes=321 ignore_index=5",
        "softmax_cross_entropy batch=9 classes=1000 labels_type=int64 type=float16",
        "layer_norm batch=67 size=45"})
    expect_verified("held", operation);
}

TEST_P(Rows, ALargeBudgetOfRegistersHoldsLongerOnes) {
  if (target().device.is_cpu) GTEST_SKIP() << "the family is for GPUs";
  target().device.registers = detail::RegisterBudget::large;
  target().device.max_work_group = std::min<std::int64_t>(context().info().max_work_group, 512);
  expect_verified("held", "softmax batch=3 size=4999 type=bfloat16");
}

TEST_P(Rows, LargePlanesAreCutToo) {
  expect_verified("rows", "batch_norm batch=2 channels=3 input=190");
  expect_verified("channels", "avg_pool2d batch=2 channels=8 input=67 window=67 layout=nhwc");
}

TEST_P(Rows, ShortOnesShareATile) {
  for (const char* operation :
       {"softmax batch=41 rows=30 size=30 causal=true lengths=true type=bfloat16",
        "softmax_cross_entropy batch=5003 classes=3", "layer_norm batch=3001 size=4",
        "softmax_cross_entropy batch=301 classes=37 ignore_index=5 type=bfloat16",
        "layer_norm batch=701 size=13 saves_statistics=true"})
    expect_verified("short_rows", operation);
}

// A CPU moves them in squares of 8 x 8, which run on into the next row.
TEST_P(Rows, ShortOnesOfAnyLengthStayInTheirTile) {
  if (!target().device.is_cpu) GTEST_SKIP() << "a GPU has a program for each length";
  for (const int length : {1, 2, 7, 8, 9, 23, 64}) {
    for (const int rows : {8, 17, 4200 / length})
      expect_verified("short_rows", fmt::format("softmax batch={} size={}", rows, length));
  }
}

TEST_P(Rows, AGroupAddsUpOverManyTiles) {
  target().device.cores = 1;
  expect_verified("short_rows", "softmax_cross_entropy batch=50021 classes=3");
  expect_verified("short_rows", "layer_norm batch=30011 size=4");
}

// Each row has one logit that is finite, in a stretch of its own; the last has NaN too.
TEST_P(Rows, AStretchOfMinusInfinityCountsForNothing) {
  constexpr std::size_t rows = 4, size = 20001;
  Operand input{.values = std::vector(rows * size, -infinity)};
  Operand output{.exact = std::vector(rows * size, 0.0)};
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t at = row * size + row * (size - 1) / (rows - 1);
    input.values[at] = -500;
    output.exact[at] = 1;
  }
  input.values[(rows - 1) * size + 7] = nan;
  std::fill(output.exact.end() - size, output.exact.end(), nan);
  output.tolerance = {0, 1e-6};
  Example<Softmax::ForwardArgs> example;
  example.add(&Softmax::ForwardArgs::input, input);
  example.add(&Softmax::ForwardArgs::output, output);
  expect_solved_by_all<Forward<Softmax>>(Softmax{.batch = rows, .size = size}, example);
}

// Every chunk raises the largest logit so far.
TEST_P(Rows, RisingLogitsCostNoAccuracy) {
  constexpr std::size_t size = 200'000;
  Operand input, output{.tolerance = {0, 4e-6}};
  double sum = 0;
  for (std::size_t at = 0; at < size; ++at) {
    input.values.push_back(static_cast<float>(at) * 3 / size);
    sum += output.exact.emplace_back(std::exp(double{input.values.back()}));
  }
  for (double& each : output.exact) each /= sum;
  Example<Softmax::ForwardArgs> example;
  example.add(&Softmax::ForwardArgs::input, input);
  example.add(&Softmax::ForwardArgs::output, output);
  expect_solved_by_all<Forward<Softmax>>(Softmax{.batch = 1, .size = size}, example);
}

// The first of equal elements takes the gradient, and the last NaN, whichever stretch has it.
TEST_P(Rows, GlobalMaxPoolingBreaksTiesAcrossStretches) {
  constexpr std::size_t channels = 3, side = 131, pixels = side * side, first = 5000, last = 17000;
  for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
    Operand input{.values = std::vector(channels * pixels, -infinity)};
    Operand gradient{.exact = std::vector(channels * pixels, 0.0)};
    for (std::size_t channel = 0; channel < channels; ++channel) {
      const auto at = [&](std::size_t pixel) {
        return layout == Layout::nchw ? channel * pixels + pixel : pixel * channels + channel;
      };
      input.values[at(first)] = input.values[at(last)] = std::array{1.0F, nan, -infinity}[channel];
      gradient.exact[at(std::array{first, last, std::size_t{0}}[channel])] = 1;
    }
    using Args = MaxPool2d::BackwardArgs;
    Example<Args> example;
    example.add(&Args::input, input);
    example.add(&Args::grad_output, {.values = std::vector(channels, 1.0F)});
    example.add(&Args::grad_input, gradient);
    MaxPool2d op{1, channels, side, side};
    op.layout = layout;
    expect_solved_by_all<Backward<MaxPool2d>>(op, example);
  }
}

}  // namespace
}  // namespace kernpick::test

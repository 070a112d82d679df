// Sixteen bits and NHWC. tests/python/test_types.py holds the references to PyTorch.
#include <random>

#include "cli/jobs.hpp"
#include "cli/shapes.hpp"
#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

constexpr auto bfloat16 = DataType::bfloat16, float16 = DataType::float16;

template <class Op>
Op stored_as(Op op, DataType type, Layout layout) {
  op.type = type;
  op.layout = layout;
  return op;
}

// batch, channels in and out, input, filter, padding, stride, dilation, groups, bias
constexpr Conv2d strided{3, 8, 12, {9, 11}, 3, 1, 2, 1, 1, true, Activation::relu};
constexpr Conv2d depthwise{3, 16, 16, {9, 10}, 3, 1, 2, 1, 16, true, Activation::relu};

class Types : public Examiner {
 protected:
  static void expect_verified(const std::vector<cli::Job>& jobs, const std::string& type,
                              const std::string& layout) {
    for (const cli::Job& job : cli::with_fields(jobs, {"type=" + type, "layout=" + layout})) {
      const Report report = verify(context(), job.problem);
      EXPECT_THAT(report.candidates, testing::Each(testing::Field(
                                         &CandidateReport::outcome,
                                         testing::AnyOf(Outcome::verified, Outcome::declined))))
          << report;
    }
  }

  static std::vector<cli::Job> small_problems() {
    return cli::read_jobs({"tools/channels-last.csv"});
  }
};
INSTANTIATE_TEST_SUITE_P(, Types, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Types, AConvolutionInNhwc) {
  examine_all_directions(stored_as(strided, bfloat16, Layout::nhwc));
}

TEST_P(Types, ADepthwiseConvolutionInNhwc) {
  examine_all_directions(stored_as(depthwise, bfloat16, Layout::nhwc));
}

// Rounded after each slice, the sum would be outside the bound.
TEST_P(Types, AGradientOfWeightsIsRoundedOnceInSlices) {
  Conv2d op = stored_as(strided, bfloat16, Layout::nhwc);
  op.batch = 64;
  target().scratch_limit = static_cast<std::int64_t>(op.input_bytes() / 8);
  ASSERT_GT(usable(candidates<BackpropWeights<Conv2d>>(context(), op)).size(), 1U);
  examine<BackpropWeights<Conv2d>>(op);
}

TEST_P(Types, TheOtherLayersInNhwc) { expect_verified(small_problems(), "bfloat16", "nhwc"); }

// The first of equal elements takes the gradient, and the last NaN, whichever work-item meets it.
TEST_P(Types, GlobalMaxPoolingInNhwcBreaksTiesInOrder) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr std::size_t channels = 24, pixels = std::size_t{19} * 17;
  const MaxPool2d op =
      stored_as(MaxPool2d{1, channels, {19, 17}, {19, 17}}, bfloat16, Layout::nhwc);
  Operand input{.values = std::vector(channels * pixels, -INFINITY), .type = bfloat16};
  Operand gradient{.exact = std::vector(channels * pixels, 0.0), .type = bfloat16};
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const std::size_t first = 5 * channel, last = pixels - 1 - 7 * channel;
    const float value = std::array{1.0F, nan, -INFINITY}[channel % 3];
    input.values[first * channels + channel] = input.values[last * channels + channel] = value;
    gradient.exact[std::array{first, last, std::size_t{0}}[channel % 3] * channels + channel] = 1;
  }
  using Args = MaxPool2d::BackwardArgs;
  Example<Args> example;
  example.add(&Args::input, input);
  example.add(&Args::grad_output, {.values = std::vector(channels, 1.0F), .type = bfloat16});
  example.add(&Args::grad_input, gradient);
  expect_solved_by_all<Backward<MaxPool2d>>(op, example);
}

// Windows overlap, and reach into the padding. Many have ties, NaN, or nothing but minus infinity.
TEST_P(Types, MaxPoolingBreaksTiesInOrderInBothLayouts) {
  constexpr int channels = 8, height = 5, width = 16, out_height = 3, out_width = 8;
  for (const Layout layout : {Layout::nhwc, Layout::nchw}) {
    const auto at = [&](int channel, int pixel, int pixels) {
      return layout == Layout::nhwc ? pixel * channels + channel : channel * pixels + pixel;
    };
    std::vector<float> input(std::size_t{channels} * height * width);
    std::mt19937 random{1};
    std::discrete_distribution kind{12, 2, 2, 1};
    for (float& value : input) value = std::array{-INFINITY, -1.0F, 2.0F, NAN}[kind(random)];
    std::vector<double> output(std::size_t{channels} * out_height * out_width),
        gradient(input.size());
    for (int i = 0; i < std::ssize(output); ++i) {
      const int channel = i % channels, window = i / channels;
      const int top = window / out_width * 2 - 1, left = window % out_width * 2 - 1;
      int winner = -1;
      for (int y = std::max(top, 0); y < std::min(top + 3, height); ++y) {
        for (int x = std::max(left, 0); x < left + 3; ++x) {
          const int rival = at(channel, y * width + x, height * width);
          if (winner < 0 || input[rival] > input[winner] || std::isnan(input[rival]))
            winner = rival;
        }
      }
      output[at(channel, window, out_height * out_width)] = input[winner];
      gradient[winner] += 1;
    }

    const MaxPool2d op = stored_as(MaxPool2d{.batch = 1,
                                             .channels = channels,
                                             .input = {height, width},
                                             .window = 3,
                                             .padding = 1,
                                             .stride = 2},
                                   bfloat16, layout);
    using F = MaxPool2d::ForwardArgs;
    using B = MaxPool2d::BackwardArgs;
    Example<F> forward;
    forward.add(&F::input, {.values = input, .type = bfloat16});
    forward.add(&F::output, {.exact = output, .type = bfloat16});
    expect_solved_by_all<Forward<MaxPool2d>>(op, forward);
    Example<B> backward;
    backward.add(&B::input, {.values = input, .type = bfloat16});
    backward.add(&B::grad_output, {.values = std::vector(output.size(), 1.0F), .type = bfloat16});
    backward.add(&B::grad_input, {.exact = gradient, .type = bfloat16});
    expect_solved_by_all<Backward<MaxPool2d>>(op, backward);
  }
}

TEST_P(Types, AFewSamplesMeetTheirWeightsInVectors) {
  target().disabled_families = {"clblast", "gemm", "gemv", "tiny"};
  if (target().device.is_cpu) GTEST_SKIP() << "the family is for GPUs";
  const Dense op{7, 264, 21, true, Activation::relu, bfloat16};
  EXPECT_EQ(family_of(usable(candidates<Forward<Dense>>(context(), op)).at(0)), "dots");
  examine<Forward<Dense>>(op);
}

TEST_P(Types, BatchNormTakesVectorsOfPlanesInNchw) {
  expect_verified(
      cli::read_jobs({"backward batch_norm batch=21 channels=3 input=6x4 activation=relu"}),
      "bfloat16", "nchw");
}

// Where the CPU lacks the instruction, a stand-in takes its place.
TEST_P(Types, ACpuMultipliesBfloat16InPairs) {
  detail::Device& device = target().device;
  if (!device.is_cpu) GTEST_SKIP() << "the loop is for CPUs";
  device.has_stand_ins = !device.has(detail::Atom::avx512_bf16);
  device.atoms = {detail::Atom::avx512_bf16};
  MatMul op{2, 37, 50, 531};
  op.type = bfloat16;
  const std::string name = usable(candidates<Forward<MatMul>>(context(), op)).at(0);
  EXPECT_THAT(name, testing::EndsWith("-pairs"));
  EXPECT_TRUE(solves(context(), Fixed<Forward<MatMul>>{context(), op, name},
                     example_of<Forward<MatMul>>(op)));
}

// Slow, since each type and layout has programs of its own.
using AllTypes = Types;
INSTANTIATE_TEST_SUITE_P(, AllTypes, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(AllTypes, EveryOperationsExamples) {
  for (const auto& jobs : {cli::quick_set(), small_problems()}) {
    for (const char* type : {"bfloat16", "float16"}) {
      for (const char* layout : {"nchw", "nhwc"}) expect_verified(jobs, type, layout);
    }
    expect_verified(jobs, "float32", "nhwc");
  }
}

TEST_P(AllTypes, AwkwardShapes) {
  for (const cli::Shape& shape : cli::read_shapes("suites/awkward.csv")) {
    Conv2d op = std::get<Conv2d>(shape.op);
    op.bias = true;
    examine_all_directions(stored_as(op, bfloat16, Layout::nhwc));
    examine_all_directions(stored_as(op, float16, Layout::nchw));
    examine_all_directions(stored_as(op, DataType::float32, Layout::nhwc));
  }
}

TEST_P(AllTypes, Float32Weights) {
  for (Conv2d op : {strided, depthwise}) {
    op.weights_type = DataType::float32;
    examine_all_directions(stored_as(op, bfloat16, Layout::nhwc));
  }
  examine_all_directions(Dense{37, 131, 67, true, Activation::relu, float16, DataType::float32});
}

TEST_P(AllTypes, TransposedConvolutions) {
  const ConvTranspose2d op{3, 16, 24, {5, 7}, 3, 1, 2, 1, 2, true, Activation::relu, {1, 0}};
  examine_all_directions(stored_as(op, bfloat16, Layout::nhwc));
  examine_all_directions(stored_as(op, float16, Layout::nchw));
}

TEST_P(AllTypes, AnActivationTakesUnroundedSums) {
  Conv2d op = stored_as(strided, bfloat16, Layout::nhwc);
  op.activation = Activation::gelu;
  examine<Forward<Conv2d>>(op);
}

TEST_P(AllTypes, MatrixProducts) {
  for (const bool transposed : {false, true}) {
    MatMul op{3, 67, 40, 1100, transposed, !transposed};
    op.type = transposed ? float16 : bfloat16;
    examine<Forward<MatMul>>(op);
  }
}

}  // namespace
}  // namespace kernpick::test

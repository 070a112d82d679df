// The convolutions that take one launch.
#include "kernels/examine.hpp"
#include "kernels/seeded.hpp"

namespace kernpick::test {
namespace {

class Single : public Examiner {
 protected:
  void SetUp() override {
    Examiner::SetUp();
    if (target().device.is_cpu) GTEST_SKIP() << "the family is for GPUs";
  }

  template <class Op>
  static void examine_each_direction(const Op& op) {
    target().device.cores = 128;  // what counts as small depends on them
    expect_solved_by_family<Forward<Op>>("single", op);
    expect_solved_by_family<Backward<Op>>("single", op);
    expect_solved_by_family<BackpropWeights<Op>>("single", op);
  }
};
INSTANTIATE_TEST_SUITE_P(, Single, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Single, TakesRandomConvolutions) {
  for_seeded_shapes(40, [&] {
    const std::int64_t groups = any(1, 3);
    const Size2d stride = any_size(1, 4);
    const auto dilation = [](std::int64_t step) { return step > 1 ? 1 : any(1, 2); };
    examine_each_direction(Conv2d{.batch = any(1, 3),
                                  .in_channels = groups * any(1, 9),
                                  .out_channels = groups * any(1, 9),
                                  .input = any_size(9, 14),
                                  .filter = any_size(1, 5),
                                  .padding = any_size(0, 5),
                                  .stride = stride,
                                  .dilation = {dilation(stride.height), dilation(stride.width)},
                                  .groups = groups,
                                  .bias = true,
                                  .activation = Activation::relu,
                                  .extra_padding = any_size(0, 1),
                                  .layout = any(0, 1) > 0 ? Layout::nhwc : Layout::nchw});
  });
}

TEST_P(Single, AddsTheBiasToOutputsThatMeetNoTap) {
  examine_each_direction(ConvTranspose2d{2, 6, 3, {4, 3}, 2, 1, 3, 1, 1, true});
}

TEST_P(Single, TakesWeightsInFloat32) {
  Conv2d op{2, 7, 5, {9, 8}, 3, 1, 2, 1, 1, true};
  op.type = DataType::bfloat16;
  op.weights_type = DataType::float32;
  op.layout = Layout::nhwc;
  examine_each_direction(op);
}

TEST_P(Single, IsListedOnlyForSmallLayers) {
  list_thoroughly();
  EXPECT_THAT(listed<Forward<Conv2d>>("single", Conv2d{1, 3, 8, 9, 3, 1}),
              testing::Not(testing::IsEmpty()));
  EXPECT_THAT(listed<Forward<Conv2d>>("single", Conv2d{8, 64, 64, 56, 3, 1}), testing::IsEmpty());
}

}  // namespace
}  // namespace kernpick::test

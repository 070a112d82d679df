// The convolutions that leave out their products with padding.
#include "kernels/examine.hpp"
#include "kernels/seeded.hpp"

namespace kernpick::test {
namespace {

class Zones : public Examiner {
 protected:
  void SetUp() override {
    Examiner::SetUp();
    if (!target().device.is_cpu) GTEST_SKIP() << "the family is for CPUs";
  }

  // Returns whether the family takes it.
  template <class Interface, class Op>
  static bool examine_zones(const Op& op) {
    list_thoroughly();
    const std::vector<std::string> names = listed<Interface>("zones", op);
    if (!names.empty()) expect_solved_by<Interface>(names, op);
    return !names.empty();
  }

  template <class Op>
  static int examine_each_direction(const Op& op) {
    return static_cast<int>(examine_zones<Forward<Op>>(op)) +
           static_cast<int>(examine_zones<Backward<Op>>(op)) +
           static_cast<int>(examine_zones<BackpropWeights<Op>>(op));
  }
};
INSTANTIATE_TEST_SUITE_P(, Zones, testing::Values(Guise::own), testing::PrintToStringParamName());

TEST_P(Zones, TakeRandomConvolutions) {
  constexpr int shapes = 40;
  int taken = 0;
  for_seeded_shapes(shapes, [&] {
    const std::int64_t groups = any(1, 2);
    const Size2d filter = any_size(2, 4), dilation = any_size(1, 5);
    taken += examine_each_direction(
        Conv2d{.batch = any(1, 3),
               .in_channels = groups * any(1, 9),
               .out_channels = groups * any(1, 9),
               .input = any_size(3, 12),
               .filter = filter,
               .padding = {filter.height / 2 * dilation.height, filter.width / 2 * dilation.width},
               .stride = {any(1, 2), any(1, 2)},
               .dilation = dilation,
               .groups = groups,
               .bias = true,
               .activation = Activation::relu,
               .extra_padding = any_size(0, 1),
               .layout = any(0, 1) > 0 ? Layout::nhwc : Layout::nchw});
  });
  EXPECT_GT(taken, 2 * shapes);
}

TEST_P(Zones, ClearTheGradientOfTapsThatMeetOnlyPadding) {
  Conv2d op{2, 5, 6, {7, 9}, 3, 8, 1, 8, 1, true};
  EXPECT_EQ(examine_each_direction(op), 3);
  op.type = DataType::bfloat16;
  EXPECT_EQ(examine_each_direction(op), 3);
}

TEST_P(Zones, AddTheBiasOfATransposedConvolution) {
  EXPECT_EQ(examine_each_direction(ConvTranspose2d{2, 6, 3, {2, 3}, 4, 1, 2, 1, 1, true}), 3);
}

TEST_P(Zones, AreStandardOnlyWhereMuchIsPadding) {
  const auto pyramid = [](std::int64_t dilation) {
    return Conv2d{2, 256, 256, 33, 3, dilation, 1, dilation};
  };
  EXPECT_THAT(listed<Forward<Conv2d>>("zones", pyramid(1)), testing::IsEmpty());
  EXPECT_THAT(listed<Forward<Conv2d>>("zones", pyramid(18)), testing::Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace kernpick::test

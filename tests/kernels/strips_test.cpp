// The GPU's kernels for few channels, on filters that are too large for a work-item's registers.
#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

class Strips : public Examiner {
 protected:
  static void expect_solved_in_both_layouts(Conv2d op) {
    for (const auto& [family, layout] :
         {std::pair{"direct", Layout::nchw}, {"channels", Layout::nhwc}}) {
      op.layout = layout;
      expect_solved_by_family<Forward<Conv2d>>(family, op);
      expect_solved_by_family<Backward<Conv2d>>(family, op);
      expect_solved_by_family<BackpropWeights<Conv2d>>(family, op);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Strips, testing::Values(Guise::gpu), testing::PrintToStringParamName());

// batch, channels in and out, input, filter, padding, stride, dilation, groups, bias
TEST_P(Strips, TakeALargeFilterInBlocks) {
  expect_solved_in_both_layouts(Conv2d{2, 4, 4, {37, 20}, {19, 17}, {9, 8}, {2, 1}, 1, 4, true});
}

TEST_P(Strips, SkipWhatLiesOverPadding) {
  const Conv2d op{2, 3, 3, {5, 4}, {19, 17}, {9, 8}, {2, 1}, 1, 3, true};
  expect_solved_by_family<Forward<Conv2d>>("direct", op);
  expect_solved_by_family<Backward<Conv2d>>("direct", op);
}

TEST_P(Strips, RunAlongASingleRow) {
  expect_solved_in_both_layouts(Conv2d{2, 3, 3, {1, 301}, {1, 11}, {0, 10}, 1, {1, 2}, 3, true});
}

}  // namespace
}  // namespace kernpick::test

// One call of each family that the stored cases are too small for. With them, these are what
// tools/check-devices runs on its slow runtimes.
#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

class Families : public Examiner {
 protected:
  template <class Interface, class Op>
  static void run_best_guess(const std::string& family, const Op& op) {
    list_thoroughly();
    const std::vector<std::string> names = listed<Interface>(family, op);
    ASSERT_FALSE(names.empty()) << "no candidate of " << family;
    EXPECT_TRUE(
        solves(context(), Fixed<Interface>{context(), op, names[0]}, example_of<Interface>(op)))
        << names[0];
  }
};
INSTANTIATE_TEST_SUITE_P(, Families, testing::Values(Guise::own),
                         testing::PrintToStringParamName());

TEST_P(Families, Winograd) {
  const Conv2d op{.batch = 1,
                  .in_channels = 2,
                  .out_channels = 3,
                  .input = {5, 4},
                  .filter = 3,
                  .padding = 1,
                  .bias = true};
  run_best_guess<Forward<Conv2d>>("winograd", op);
  run_best_guess<BackpropWeights<Conv2d>>("winograd", op);
}

TEST_P(Families, Col2im) {
  run_best_guess<Backward<Conv2d>>("col2im",
                                   Conv2d{2, 4, 6, {9, 7}, {3, 2}, {1, 0}, {2, 3}, {1, 2}, 2});
}

TEST_P(Families, ThoseForCpus) {
  if (!target().device.is_cpu) GTEST_SKIP() << "the device is no CPU";
  run_best_guess<Forward<Conv2d>>("zones", Conv2d{2, 2, 3, 5, 3, 4, 1, 4});
  run_best_guess<Backward<Conv2d>>("col2im", Conv2d{2, 1, 3, {1, 99}, {1, 40}, {0, 9}, {1, 16}});
  expect_solved_by<Forward<Conv2d>>({"direct/cpu-padded-planes"},
                                    Conv2d{1, 8, 8, 5, 3, 1, 1, 1, 8});
}

TEST_P(Families, Cells) {
  run_best_guess<Backward<Conv2d>>("cells",
                                   Conv2d{2, 2, 3, {9, 7}, {3, 2}, {1, 0}, {2, 3}, {1, 2}});
  run_best_guess<Forward<Conv2d>>("cells", Conv2d{1, 2, 2, {9, 7}, 3, 2, 1, 2});
}

TEST_P(Families, Single) {
  if (target().device.is_cpu) GTEST_SKIP() << "the family is for GPUs";
  const Conv2d op{2, 4, 6, {9, 7}, {3, 2}, {1, 0}, {2, 3}, 1, 2, true};
  run_best_guess<Backward<Conv2d>>("single", op);
  run_best_guess<BackpropWeights<Conv2d>>("single", op);
}

TEST_P(Families, Channels) {
  Conv2d op{1, 8, 8, {5, 4}, 3, 1, 1, 1, 8, true};
  op.type = DataType::float16;
  op.layout = Layout::nhwc;
  run_best_guess<Forward<Conv2d>>("channels", op);
  run_best_guess<BackpropWeights<Conv2d>>("channels", op);
}

TEST_P(Families, NormalisationsReferenceInTeams) {
  target().device.max_work_group = std::min<std::int64_t>(target().device.max_work_group, 64);
  expect_verified("backward batch_norm batch=30 channels=1 input=6");
}

TEST_P(Families, ReductionsOfRowsThatStartBetweenVectors) {
  expect_verified("forward reduce function=argmax axes=1 input=3x167");
}

TEST_P(Families, DotProductsOfWholeVectors) {
  if (target().device.is_cpu) GTEST_SKIP() << "the family is for GPUs";
  run_best_guess<Forward<Dense>>("dots", Dense{5, 136, 9, true});
}

TEST_P(Families, MatrixTimesVector) {
  run_best_guess<Forward<MatMul>>("gemv", MatMul{2, 5, 1, 37});
}

}  // namespace
}  // namespace kernpick::test

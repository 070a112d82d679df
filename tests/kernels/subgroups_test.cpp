// The sub-group main loop, which needs one of Intel's runtimes. tools/check-devices provides one.
#include <cstdlib>

#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

class Subgroups : public Examiner {
 protected:
  void SetUp() override {
    Examiner::SetUp();
    if (target().device.subgroup_size == 0) {
      ASSERT_EQ(std::getenv("KERNPICK_TEST_SUBGROUPS"), nullptr) << "the device should have them";
      GTEST_SKIP() << "the device has no Intel sub-groups";
    }
    list_thoroughly();
    target().disabled_families = {"clblast", "col2im",    "direct", "gemm",
                                  "gemv",    "reference", "tiny",   "winograd"};
  }
};
INSTANTIATE_TEST_SUITE_P(, Subgroups, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Subgroups, EveryChoiceIsRight) {
  ASSERT_EQ(usable(candidates<Forward<Dense>>(context(), {9, 9, 9})).size(), 6U);
  examine_all_directions(Dense{37, 131, 67, true, Activation::relu});
  examine_all_directions(Dense{3000, 5, 3, true});
  examine_all_directions(Conv2d{3, 6, 10, {9, 70}, 3, 1, {2, 1}, 1, 2, true});
  examine_all_directions(Conv2d{2, 5, 35, {11, 9}, {2, 3}, 0, 2, {2, 1}});
  examine<Forward<MatMul>>(MatMul{3, 67, 64, 17, true, false});
  examine<Forward<MatMul>>(
      MatMul{.batch = 1, .m = 9, .n = 64, .k = 17, .type = DataType::bfloat16});
}

}  // namespace
}  // namespace kernpick::test

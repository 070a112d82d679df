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
    // So that the largest item is listed too. It is built without the option for more registers.
    if (target().device.atoms.empty()) {
      target().device.atoms = {detail::Atom::dpas_of_16_lanes};
      target().device.has_stand_ins = true;
    }
    target().disabled_families = {"cells",  "clblast", "col2im",   "direct", "dots",
                                  "dpas",   "dpas2d",  "gemm",     "gemv",   "reference",
                                  "single", "tiny",    "winograd", "zones"};
  }
};
INSTANTIATE_TEST_SUITE_P(, Subgroups, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

// Intel's CPU runtime is slow to build these, so each item and each size of group is tried once.
TEST_P(Subgroups, EveryChoiceIsRight) {
  const Dense op{37, 131, 147, true, Activation::relu};
  for (const char* name : {"subgroup/4x32-8", "subgroup/8x32-2", "subgroup/8x128-4"}) {
    EXPECT_TRUE(solves(context(), Fixed<Forward<Dense>>{context(), op, name},
                       example_of<Forward<Dense>>(op)))
        << name;
    EXPECT_TRUE(solves(context(), Fixed<Backward<Dense>>{context(), op, name},
                       example_of<Backward<Dense>>(op)))
        << name;
  }
}

TEST_P(Subgroups, TheBestGuessIsRightOnAwkwardShapes) {
  ASSERT_THAT(usable(candidates<Forward<Dense>>(context(), {37, 131, 147})),
              testing::ElementsAre("subgroup/8x64-4"));
  examine_all_directions(Dense{37, 131, 147, true, Activation::relu});
  examine_all_directions(Dense{3000, 5, 3, true});
  examine_all_directions(Conv2d{3, 6, 10, {9, 70}, 3, 1, {2, 1}, 1, 2, true});
  examine_all_directions(Conv2d{2, 5, 35, {11, 9}, {2, 3}, 0, 2, {2, 1}});
  examine<Forward<MatMul>>(MatMul{3, 67, 64, 17, true, false});
  examine<Forward<MatMul>>(
      MatMul{.batch = 1, .m = 9, .n = 64, .k = 17, .type = DataType::bfloat16});
}

}  // namespace
}  // namespace kernpick::test

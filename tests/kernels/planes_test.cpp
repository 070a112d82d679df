// The CPU's kernels for small depthwise planes.
#include "kernels/examine.hpp"
#include "kernels/seeded.hpp"

namespace kernpick::test {
namespace {

class Planes : public Examiner {};
INSTANTIATE_TEST_SUITE_P(, Planes, testing::Values(Guise::own), testing::PrintToStringParamName());

TEST_P(Planes, TakeRandomDepthwiseFiltersWithAndWithoutPadding) {
  if (!target().device.is_cpu) GTEST_SKIP() << "the kernels are for CPUs";
  const std::string unpadded = "direct/cpu-planes", padded = "direct/cpu-padded-planes";
  for_seeded_shapes(30, [&] {
    const std::int64_t channels = any(8, 19);
    Conv2d op{.batch = any(1, 5),
              .in_channels = channels,
              .out_channels = channels,
              .input = any_size(9, 20),
              .filter = any_size(1, 5),
              .padding = any_size(0, 6),
              .stride = any_size(1, 3),
              .dilation = any_size(1, 2),
              .groups = channels,
              .bias = true,
              .activation = Activation::relu,
              .extra_padding = any_size(0, 1)};
    expect_solved_by<Forward<Conv2d>>({unpadded, padded}, op);
    expect_solved_by<BackpropWeights<Conv2d>>({unpadded, padded}, op);
    expect_solved_by<Backward<Conv2d>>({unpadded}, op);
    op.stride = 1;
    expect_solved_by<Backward<Conv2d>>({padded}, op);
  });
}

}  // namespace
}  // namespace kernpick::test

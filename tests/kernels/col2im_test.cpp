// The backward pass as one product, at the strides of speech models.
#include "kernels/examine.hpp"
#include "kernels/seeded.hpp"

namespace kernpick::test {
namespace {

class Col2im : public Examiner {};
INSTANTIATE_TEST_SUITE_P(, Col2im, testing::Values(Guise::own), testing::PrintToStringParamName());

// Some rows are longer than the segment that a CPU's work-item takes.
TEST_P(Col2im, TakesRandomLargeStrides) {
  list_thoroughly();
  for_seeded_shapes(12, [] {
    const std::int64_t groups = any(1, 2);
    expect_solved_by_family<Backward<Conv2d>>(
        "col2im", Conv2d{.batch = any(1, 2),
                         .in_channels = groups * any(1, 2),
                         .out_channels = groups * any(1, 4),
                         .input = {any(2, 3), 100 + 250 * any(0, 12)},
                         .filter = {any(1, 2), any(9, 70)},
                         .padding = {any(0, 1), any(0, 40)},
                         .stride = {any(1, 2), any(16, 40)},
                         .groups = groups,
                         .layout = any(0, 1) > 0 ? Layout::nhwc : Layout::nchw});
  });
}

TEST_P(Col2im, AddsTheBiasOfAnInverseTransform) {
  expect_solved_by_family<Forward<ConvTranspose2d>>(
      "col2im",
      ConvTranspose2d{2, 6, 2, {1, 70}, {1, 128}, 0, {1, 32}, 1, 1, true, Activation::relu});
}

}  // namespace
}  // namespace kernpick::test

#include "kernels/examine.hpp"
#include "kernels/seeded.hpp"

namespace kernpick::test {
namespace {

using RandomShapes = Examiner;
IN_EVERY_GUISE(RandomShapes);

Activation any_activation() {
  return *rc::gen::element(Activation::none, Activation::relu, Activation::tanh);
}

TEST_P(RandomShapes, Convolutions) {
  for_seeded_shapes(10, [] {
    const auto groups = *rc::gen::element(1, 1, 2, 3);
    Conv2d op{.batch = any(1, 5),
              .in_channels = groups * any(1, 12),
              .out_channels = groups * any(1, 12),
              .input = any_size(0, 14),
              .filter = any_size(1, 4),
              .padding = any_size(0, 2),
              .stride = any_size(1, 3),
              .dilation = any_size(1, 2),
              .groups = groups,
              .bias = any(0, 1) == 1,
              .activation = any_activation(),
              .extra_padding = any_size(0, 1)};
    op.input.height += (op.filter.height - 1) * op.dilation.height + 1;
    op.input.width += (op.filter.width - 1) * op.dilation.width + 1;
    examine_all_directions(op);
  });
}

TEST_P(RandomShapes, DenseLayers) {
  for_seeded_shapes(6, [] {
    examine_all_directions(
        Dense{any(1, 70), any(1, 200), any(1, 150), any(0, 1) == 1, any_activation()});
  });
}

TEST_P(RandomShapes, MatrixProducts) {
  for_seeded_shapes(6, [] {
    examine<Forward<MatMul>>(
        MatMul{any(1, 4), any(1, 140), any(1, 140), any(1, 100), any(0, 1) == 1, any(0, 1) == 1});
  });
}

}  // namespace
}  // namespace kernpick::test

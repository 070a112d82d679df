// The convolutions that give a cell of pixels as their channels.
#include <set>

#include "kernels/examine.hpp"
#include "kernels/seeded.hpp"

namespace kernpick::test {
namespace {

class Cells : public Examiner {
 protected:
  // One main loop for each shape of cell.
  template <class Interface, class Op>
  static void examine_each_cell(const Op& op) {
    list_thoroughly();
    std::vector<std::string> names = listed<Interface>("cells", op);
    std::set<std::string> shapes;
    std::erase_if(names, [&](const std::string& name) {
      return !shapes.insert(name.substr(0, name.find('-'))).second;
    });
    expect_solved_by<Interface>(names, op);
  }
};
INSTANTIATE_TEST_SUITE_P(, Cells, testing::Values(Guise::own, Guise::tf32),
                         testing::PrintToStringParamName());

TEST_P(Cells, TakeRandomConvolutions) {
  for_seeded_shapes(12, [] {
    Conv2d op{.batch = any(1, 3),
              .in_channels = any(1, 4),
              .out_channels = any(1, 8),
              .input = any_size(12, 20),
              .filter = any_size(2, 4),
              .padding = any_size(0, 4),
              .stride = any_size(1, 3),
              .dilation = any_size(1, 2),
              .bias = true,
              .activation = Activation::relu,
              .extra_padding = any_size(0, 1),
              .layout = any(0, 1) > 0 ? Layout::nhwc : Layout::nchw};
    examine_each_cell<Backward<Conv2d>>(op);
    op.stride = op.dilation = 1;
    examine_each_cell<Forward<Conv2d>>(op);
  });
}

TEST_P(Cells, TakeADilatedFilterOverSubImages) {
  Conv2d op{2, 3, 2, {19, 23}, {3, 4}, {3, 4}, 1, {3, 2}, 1, true, Activation::relu};
  op.extra_padding = {1, 0};
  examine_each_cell<Forward<Conv2d>>(op);
  examine_each_cell<Backward<Conv2d>>(op);
  op.type = DataType::bfloat16;
  op.layout = Layout::nhwc;
  examine_each_cell<Forward<Conv2d>>(op);
  examine_each_cell<Backward<Conv2d>>(op);
}

TEST_P(Cells, AddTheBiasOfATransposedConvolution) {
  examine_each_cell<Forward<ConvTranspose2d>>(ConvTranspose2d{2,
                                                              16,
                                                              3,
                                                              {5, 3},
                                                              4,
                                                              0,
                                                              4,
                                                              1,
                                                              1,
                                                              true,
                                                              Activation::relu,
                                                              0,
                                                              DataType::bfloat16,
                                                              Layout::nhwc});
}

}  // namespace
}  // namespace kernpick::test

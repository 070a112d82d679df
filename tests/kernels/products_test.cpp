// Convolutions, dense layers and matrix products.
#include <set>

#include "cli/shapes.hpp"
#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

using Products = Examiner;
IN_EVERY_GUISE(Products);

constexpr Conv2d small{.batch = 3,
                       .in_channels = 5,
                       .out_channels = 7,
                       .input = {9, 11},
                       .filter = 3,
                       .padding = 1,
                       .bias = true};

TEST_P(Products, AwkwardShapes) {
  const auto shapes = cli::read_shapes("suites/awkward.csv");
  ASSERT_FALSE(shapes.empty());
  for (const cli::Shape& shape : shapes) {
    Conv2d op = std::get<Conv2d>(shape.op);
    op.bias = true;
    examine_all_directions(op);
  }
}

TEST_P(Products, FusedActivations) {
  Conv2d op = small;
  for (const Activation activation :
       {Activation::relu, Activation::leaky_relu, Activation::tanh, Activation::sigmoid,
        Activation::elu, Activation::scaled_tanh}) {
    op.activation = activation;
    examine_all_directions(op);
  }
  for (const Activation activation : {Activation::gelu, Activation::silu}) {
    op.activation = activation;
    examine<Forward<Conv2d>>(op);
  }
}

TEST_P(Products, WinogradUsesTf32WhereItIsAllowed) {
  list_thoroughly();
  const Conv2d op{2, 32, 32, 8, 3, 1};
  int count = 0;
  for (const std::string& name : usable(candidates<Forward<Conv2d>>(context(), op))) {
    if (!name.starts_with("winograd/f2-tf32-")) continue;
    ++count;
    EXPECT_TRUE(solves(context(), Fixed<Forward<Conv2d>>{context(), op, name},
                       example_of<Forward<Conv2d>>(op, Precision::tf32)))
        << name;
  }
  EXPECT_EQ(count > 0, GetParam() == Guise::tf32);
}

TEST_P(Products, PatchesThatTileTheImage) {
  examine<Backward<Conv2d>>(Conv2d{2, 4, 10, {12, 15}, {6, 5}, 0, {6, 5}, 1, 2});
}

// A CPU cuts such rows into segments.
TEST_P(Products, LongRowsAndWideFilters) {
  if (!target().device.is_cpu) GTEST_SKIP() << "a GPU takes them as any others";
  examine_all_directions(Conv2d{2, 2, 2, {1, 70001}, {1, 7}, {0, 3}, 1, 1, 2, true});
  examine_all_directions(Conv2d{1, 2, 2, {3, 20011}, {2, 5}, {1, 1}, 2, 1, 2, true});
  examine_all_directions(Conv2d{2, 2, 2, {20, 23}, 19, 9, 1, 1, 2, true});
}

// A CPU takes their channels as the lanes of a vector.
TEST_P(Products, SmallDepthwisePlanes) {
  if (!target().device.is_cpu) GTEST_SKIP() << "a GPU takes them as any others";
  examine_all_directions(
      Conv2d{5, 11, 11, {6, 7}, {9, 3}, {5, 1}, {1, 2}, {1, 2}, 11, true, Activation::relu});
  examine_all_directions(ConvTranspose2d{2, 8, 8, 2, 2, 0, 3, 1, 8, true});
}

TEST_P(Products, ExtraPadding) {
  Conv2d op = small;
  op.filter = {4, 2};
  op.padding = {1, 0};
  op.extra_padding = 1;
  examine_all_directions(op);
}

TEST_P(Products, TransposedConvolutions) {
  examine_all_directions(ConvTranspose2d{.batch = 3,
                                         .in_channels = 6,
                                         .out_channels = 5,
                                         .input = {5, 7},
                                         .filter = 3,
                                         .padding = 1,
                                         .stride = 2,
                                         .bias = true,
                                         .activation = Activation::relu,
                                         .output_padding = {1, 0}});
  examine_all_directions(ConvTranspose2d{.batch = 2,
                                         .in_channels = 6,
                                         .out_channels = 4,
                                         .input = {4, 3},
                                         .filter = {2, 3},
                                         .stride = {3, 1},
                                         .dilation = {1, 2},
                                         .groups = 2,
                                         .bias = true,
                                         .activation = Activation::tanh});
}

TEST_P(Products, DenseLayers) {
  examine_all_directions(Dense{.batch = 1, .inputs = 1, .outputs = 1});
  examine_all_directions(Dense{37, 131, 67, true, Activation::relu});
  examine_all_directions(Dense{64, 256, 12, true, Activation::tanh});
}

TEST_P(Products, MatrixProducts) {
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {false, true}) {
      examine<Forward<MatMul>>(MatMul{3, 67, 35, 129, transpose_a, transpose_b});
    }
  }
  examine<Forward<MatMul>>(MatMul{.batch = 70, .m = 10, .n = 10, .k = 256});
  examine<Forward<MatMul>>(MatMul{.batch = 1, .m = 1, .n = 300, .k = 1});
}

TEST_P(Products, ACpuPacksLargeOnesInPiecesIfNeedBe) {
  if (!target().device.is_cpu) GTEST_SKIP() << "the family is for CPUs";
  const MatMul op{2, 530, 515, 300, true};
  const std::string name = usable(candidates<Forward<MatMul>>(context(), op)).front();
  ASSERT_EQ(family_of(name), "packed");
  const auto example = example_of<Forward<MatMul>>(op);
  for (const std::int64_t limit : {target().scratch_limit, std::int64_t{1} << 21}) {
    target().scratch_limit = limit;
    EXPECT_TRUE(solves(context(), Fixed<Forward<MatMul>>{context(), op, name}, example)) << limit;
  }
  target().scratch_limit = 1 << 24;
  const Dense layer{37, 300, 50, true, Activation::relu, DataType::bfloat16};
  EXPECT_TRUE(solves(context(), Fixed<BackpropWeights<Dense>>{context(), layer, name},
                     example_of<BackpropWeights<Dense>>(layer)));
}

// One running float32 sum of this length is outside the bound.
TEST_P(Products, ASumOfOnePointSixMillionTerms) {
  const Conv2d op{.batch = 32,
                  .in_channels = 2,
                  .out_channels = 2,
                  .input = 224,
                  .filter = 2,
                  .bias = true,
                  .extra_padding = 1};
  const auto example = weights_example(op, target().precision);
  for (const std::string& name : usable(candidates<BackpropWeights<Conv2d>>(context(), op))) {
    EXPECT_TRUE(solves(context(), Fixed<BackpropWeights<Conv2d>>{context(), op, name}, example))
        << name;
  }
}

TEST_P(Products, OtherVectorWidths) {
  if (!target().device.is_cpu) GTEST_SKIP() << "only a CPU's kernels depend on the width";
  for (const int width : {4, 8, 16}) {
    target().device.vector_width = width;
    examine_all_directions(small);
  }
}

// Compiling is the cost, so each candidate runs on the first of the shapes that lists it.
class WholeSpace : public Examiner {
 protected:
  template <class Interface>
  static void run_each_candidate_once() {
    // batch, channels in and out, input, filter, padding, stride, dilation, groups, bias
    const std::vector<Conv2d> shapes{
        {3, 33, 35, {13, 10}, 3, 1, 1, 1, 1, true, Activation::relu},
        {2, 32, 40, {11, 14}, 5, 2, 1, 1, 1, true},
        {3, 36, 20, {7, 9}, 1, 0, 1, 1, 1, true},
        {2, 10, 12, {15, 12}, 3, 1, 2, 1, 1, true},
        {3, 12, 12, {17, 19}, 3, 1, 1, 1, 12, true},
        {2, 16, 24, {9, 10}, 3, 1, 1, 1, 4, true},
        {3, 3, 9, {20, 23}, 5, 2, 1, 1, 1, true},
    };
    std::set<std::string> seen;
    for (const Conv2d& op : shapes) {
      examine<Interface>(op);
      list_thoroughly();
      const auto names = usable(candidates<Interface>(context(), op));
      state_of(context()).search = Search::standard;
      const auto example = example_of<Interface>(op, target().precision);
      for (const std::string& name : names) {
        if (!seen.insert(name).second) continue;
        SCOPED_TRACE(Problem::of<Interface>(op).text() + " with " + name);
        Fixed<Interface> layer{context(), op, name};
        EXPECT_TRUE(solves(context(), layer, example));
        EXPECT_TRUE(solves(context(), layer, example, {.odd_offsets = false, .accumulate = true}));
      }
    }
  }
};
IN_EVERY_GUISE(WholeSpace);

TEST_P(WholeSpace, Forward) { run_each_candidate_once<Forward<Conv2d>>(); }
TEST_P(WholeSpace, Backward) { run_each_candidate_once<Backward<Conv2d>>(); }
TEST_P(WholeSpace, BackpropWeights) { run_each_candidate_once<BackpropWeights<Conv2d>>(); }

}  // namespace
}  // namespace kernpick::test

// The block loops. On a device that lacks NVIDIA's matrix units, stand-ins run their lane
// layouts.
#include "kernels/seeded.hpp"
#include "kernels/units.hpp"
#include "runtime/retarget.hpp"

namespace kernpick::test {
namespace {

using detail::Atom;

// batch, channels in and out, input, filter, padding, stride, dilation, groups, bias
Conv2d in_nhwc(Conv2d op, DataType type = DataType::bfloat16) {
  op.type = type;
  op.layout = Layout::nhwc;
  return op;
}

class Blocks : public Examiner {
 protected:
  void SetUp() override {
    Examiner::SetUp();
    detail::Device& device = target().device;
    if (!device.has(Atom::nvidia_16_bits)) {
      if (device.is_cpu) GTEST_SKIP() << "the stand-ins are for a GPU's guise";
      device.atoms = {Atom::nvidia_16_bits, Atom::hopper};
      device.has_stand_ins = true;
      device.cores = 2;
    }
    target().disabled_families = {"cells", "channels", "clblast",   "col2im", "direct",  "dots",
                                  "gemm",  "gemv",     "reference", "tiny",   "winograd"};
  }

  // One tiling of each loop, so that the tests share a few programs.
  template <class Interface, class Op>
  static void examine_two_tilings(const Op& op, const std::string& suffix = "") {
    SCOPED_TRACE(Problem::of<Interface>(op).text());
    const auto example = example_of<Interface>(op, target().precision);
    for (const std::string& name : {"mma/128x64" + suffix, "wgmma/64x128" + suffix}) {
      if (name.starts_with("wgmma") ? !target().device.has(Atom::hopper)
                                    : op.type == DataType::float32)
        continue;
      Fixed<Interface> layer{context(), op, name};
      const auto compiled = context().statistics().programs_compiled;
      EXPECT_TRUE(solves(context(), layer, example, {.odd_offsets = false})) << name;
      EXPECT_TRUE(solves(context(), layer, example, {.accumulate = true})) << name;
      EXPECT_TRUE(solves(context(), layer, example, {false, true})) << name;
      EXPECT_EQ(context().statistics().programs_compiled, compiled)
          << name << " compiled in a call";
    }
  }

  template <class Op>
  static void examine_two_tilings_each_way(const Op& op, const std::string& suffix = "") {
    examine_two_tilings<Forward<Op>>(op, suffix);
    examine_two_tilings<Backward<Op>>(op, suffix);
    examine_two_tilings<BackpropWeights<Op>>(op, suffix);
  }
};
INSTANTIATE_TEST_SUITE_P(, Blocks, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Blocks, PadImagesAsTheyFetchThem) {
  examine_two_tilings_each_way(in_nhwc({3, 72, 16, {5, 6}, {2, 3}, 1}));
  examine_two_tilings_each_way(
      in_nhwc({2, 16, 24, {9, 7}, 3, {1, 2}, 2, {1, 2}, 1, true, Activation::relu}));
  examine_two_tilings_each_way(in_nhwc({2, 56, 56, {7, 6}, 3, 1, 2}));
}

// Small enough for Oclgrind, which finds a missing barrier.
TEST_P(Blocks, MultiplyOneBlock) {
  examine_two_tilings<Forward<MatMul>>(
      MatMul{.batch = 1, .m = 20, .n = 16, .k = 24, .type = DataType::bfloat16});
}

TEST_P(Blocks, FetchARowOfTapsAsOneRun) {
  examine_two_tilings_each_way(in_nhwc({2, 8, 16, {5, 7}, {2, 5}, 2}));
  examine_two_tilings_each_way(in_nhwc({2, 24, 32, {6, 17}, {3, 7}, {1, 0}, 2, 1, 1, true}));
}

TEST_P(Blocks, FetchSingleTapsWhereRunsWouldDo) {
  const Conv2d op = in_nhwc({1, 48, 16, {3, 5}, 3, 1});
  const auto names = usable(candidates<Backward<Conv2d>>(context(), op));
  const auto name =
      std::ranges::find_if(names, [](const auto& each) { return each.ends_with("-single-taps"); });
  ASSERT_NE(name, names.end());
  EXPECT_TRUE(solves(context(), Fixed<Backward<Conv2d>>{context(), op, *name},
                     example_of<Backward<Conv2d>>(op)));
}

TEST_P(Blocks, TakeGroupsOfOddChannels) {
  examine_two_tilings_each_way(in_nhwc({2, 34, 38, {4, 5}, 2, 0, 1, 1, 2, true}));
}

TEST_P(Blocks, MergeSmallGroups) {
  examine_two_tilings_each_way(in_nhwc({2, 48, 96, {4, 5}, 2, 0, 1, 1, 12, true}));
}

TEST_P(Blocks, StackTheRowsOfFewChannels) {
  examine_two_tilings_each_way(in_nhwc({2, 3, 8, {9, 7}, 3, 1, 1, 1, 1, true}));
  examine_two_tilings_each_way(in_nhwc({2, 5, 16, {19, 12}, {4, 5}, {3, 1}, {2, 3}, {2, 1}}));
}

TEST_P(Blocks, TransposeImagesInNchw) {
  Conv2d op = in_nhwc({2, 40, 36, {5, 6}, {3, 2}, 1, {1, 2}, 1, 2, true});
  op.layout = Layout::nchw;
  examine_two_tilings_each_way(op);
}

// On the real instructions, a group then takes many tiles with the same blocks of b.
TEST_P(Blocks, KeepFewWeightsInLocalMemory) {
  target().device.cores = 2;
  for (const std::int64_t inputs : {24, 72, 136})
    examine_two_tilings<Forward<Dense>>(
        Dense{.batch = 400, .inputs = inputs, .outputs = 136, .type = DataType::bfloat16});
}

TEST_P(Blocks, TakeFloatsAsTf32) {
  target().precision = Precision::tf32;
  examine_two_tilings_each_way(
      in_nhwc({3, 36, 72, {5, 6}, {2, 3}, 1, {1, 2}, 1, 1, true}, DataType::float32));
  examine_two_tilings_each_way(Dense{.batch = 70, .inputs = 37, .outputs = 40, .bias = true});
}

TEST_P(Blocks, SplitALongSum) {
  const Dense op{
      .batch = 16, .inputs = 8200, .outputs = 8, .bias = true, .type = DataType::bfloat16};
  examine_two_tilings<Forward<Dense>>(op);
}

TEST_P(Blocks, CopyInPiecesWhereScratchIsShort) {
  MatMul op{
      .batch = 2, .m = 300, .n = 11, .k = 67, .transpose_b = true, .type = DataType::bfloat16};
  target().scratch_limit = static_cast<std::int64_t>(op.a_bytes() * 3 / 4);
  examine_two_tilings<Forward<MatMul>>(op);
}

// Tuned at a size that repays the copies, and called at a small one.
TEST_P(Blocks, TakeFloatsAsHeadsAndTails) {
  if (!target().device.has(Atom::hopper)) GTEST_SKIP() << "the loop is Hopper's";
  const MatMul tuned{.batch = 1, .m = 1024, .n = 1024, .k = 256};
  const MatMul called{.batch = 1, .m = 3, .n = 1024, .k = 256};
  auto example = example_of<Forward<MatMul>>(called);
  example.args.m = called.m;
  EXPECT_TRUE(solves(context(), Fixed<Forward<MatMul>>{context(), tuned, "wgmma/64x128"}, example));
}

TEST_P(Blocks, TakeRandomConvolutions) {
  target().precision = Precision::tf32;
  for_seeded_shapes(20, [] {
    const auto groups = *rc::gen::element(1, 1, 1, 2, 6);
    const auto channels = [&] {
      return groups * (any(0, 2) > 0 ? 8 * any(1, 10 / groups) : any(3, 70 / groups));
    };
    examine_two_tilings_each_way(
        Conv2d{.batch = any(1, 4),
               .in_channels = channels(),
               .out_channels = channels(),
               .input = any_size(7, 11),
               .filter = any_size(1, 4),
               .padding = any_size(0, 3),
               .stride = any_size(1, 3),
               .dilation = any(0, 2) > 0 ? Size2d{1} : any_size(1, 2),
               .groups = groups,
               .bias = any(0, 1) > 0,
               .extra_padding = any_size(0, 1),
               .type = any(0, 2) > 0 ? DataType::bfloat16 : DataType::float32,
               .layout = any(0, 3) > 0 ? Layout::nhwc : Layout::nchw});
  });
}

// Slow with stand-ins.
using AllBlocks = Blocks;
INSTANTIATE_TEST_SUITE_P(, AllBlocks, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(AllBlocks, EveryTilingIsRight) {
  list_thoroughly();
  examine_all_directions(in_nhwc({3, 72, 136, {7, 9}, {1, 2}, {0, 1}, {2, 1}}));
}

TEST_P(AllBlocks, EveryTilingIsRightInTf32) {
  list_thoroughly();
  target().precision = Precision::tf32;
  target().disabled_families.emplace_back("mma");
  examine_all_directions(in_nhwc({3, 72, 136, {7, 9}, {1, 2}, {0, 1}, {2, 1}}, DataType::float32));
}

TEST_P(AllBlocks, EveryTransposeInFloat16AndTf32) {
  target().precision = Precision::tf32;
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {false, true}) {
      MatMul op{2, 72, 136, 80, transpose_a, transpose_b};
      examine_two_tilings<Forward<MatMul>>(op);
      op.type = DataType::float16;
      examine_two_tilings<Forward<MatMul>>(op);
    }
  }
}

TEST_P(AllBlocks, OtherLayersAndLayouts) {
  Conv2d op = in_nhwc({2, 16, 24, {9, 8}, 3, 1, 2, 1, 1, true});
  op.weights_type = DataType::float32;
  examine_two_tilings_each_way(op);
  op.layout = Layout::nchw;
  examine_two_tilings_each_way(op);
  examine_two_tilings_each_way(in_nhwc({2, 16, 24, {9, 8}, 1, 0, 2}));
  examine_two_tilings_each_way(in_nhwc({2, 16, 24, {19, 21}, 2, 0, 9}));
  examine_two_tilings_each_way(ConvTranspose2d{
      2, 16, 24, {5, 4}, 3, 1, 2, 1, 1, true, {}, {1, 0}, DataType::bfloat16, Layout::nhwc});
}

TEST_P(AllBlocks, GatherThePatchesOfOneChannelInOneRow) {
  examine_two_tilings_each_way(in_nhwc({2, 1, 8, {1, 40}, {1, 9}, 0, 1, 1, 1, true}));
}

TEST_P(AllBlocks, VolumesStackedOrNot) {
  Conv3d op = ragged_volumes(DataType::bfloat16);
  examine_two_tilings_each_way(op);
  examine_two_tilings_each_way(op, "-unstacked");
  op.filter = {2, 3, 3};
  op.padding = {3, 1, 0};
  examine_two_tilings<Backward<Conv3d>>(op, "-unstacked");
  op.stride = {1, 2, 3};
  examine_two_tilings<Forward<Conv3d>>(op, "-unstacked");
  examine_two_tilings<BackpropWeights<Conv3d>>(op, "-unstacked");
}

TEST_P(AllBlocks, HeadsThatInterleaveOrAreShared) {
  target().disabled_families = {"clblast", "gemm", "gemv", "tiny"};
  for (const char* strides :
       {"b_strides.head=16 b_strides.row=48", "b_strides.head=0", "b_strides.batch=0"}) {
    expect_verified(std::string{"forward matmul batch=2 m=20 n=24 k=16 transpose_b=true heads=3 "
                                "a_strides.head=16 a_strides.row=144 type=bfloat16 "} +
                    strides);
  }
}

TEST(Retargeting, UncoversTheInstructionsOfARecentDriver) {
  EXPECT_EQ(
      detail::retargeted("//\n.version 9.0\n.target sm_90, texmode_independent\n//@ a;\n//@ b;"),
      "//\n.version 9.0\n.target sm_90a, texmode_independent\n    a;\n    b;");
  for (const char* binary :
       {"//\n.version 8.2\n.target sm_90\n", "//\n.version 9.0\n.target sm_100\n", "ELF"})
    EXPECT_EQ(detail::retargeted(binary), std::nullopt) << binary;
}

}  // namespace
}  // namespace kernpick::test

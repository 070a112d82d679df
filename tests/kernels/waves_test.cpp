// The block loops on Intel's and AMD's matrix units. On a device that lacks those, stand-ins run
// each atom's lane layout.
#include "kernels/seeded.hpp"
#include "kernels/units.hpp"

namespace kernpick::test {
namespace {

class Waves : public UnitsExaminer {
 protected:
  // One tiling, so that the tests share a few programs.
  template <class Interface, class Op>
  static void examine_full_tile(const Units& units, Op op) {
    op.type = units.type;
    SCOPED_TRACE(Problem::of<Interface>(op).text());
    const auto example = example_of<Interface>(op);
    Fixed<Interface> layer{context(), op, units.family + '/' + units.full_tile};
    const auto compiled = context().statistics().programs_compiled;
    EXPECT_TRUE(solves(context(), layer, example, {.odd_offsets = false}));
    EXPECT_TRUE(solves(context(), layer, example, {.accumulate = true}));
    EXPECT_EQ(context().statistics().programs_compiled, compiled) << "a call compiled";
  }

  template <class Op>
  static void examine_full_tile_each_way(const Units& units, const Op& op) {
    examine_full_tile<Forward<Op>>(units, op);
    examine_full_tile<Backward<Op>>(units, op);
    examine_full_tile<BackpropWeights<Op>>(units, op);
  }

  // Two steps deep, two tiles wide, and ragged each way.
  static Conv2d ragged(const Units& units) {
    Conv2d op{2, 72, 136, {7, 9}, {1, 2}, {0, 1}, {2, 1}, 1, 1, true};
    if (!units.takes_patches()) op = {2, 72, 136, {7, 11}, 1, 0, 1, 1, 1, true};
    op.type = units.type;
    op.layout = Layout::nhwc;
    return op;
  }
};
INSTANTIATE_TEST_SUITE_P(, Waves, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Waves, EveryStandardCandidateIsRight) {
  for_each_kind([](const Units& units) {
    ASSERT_THAT(usable(candidates<Forward<Conv2d>>(context(), ragged(units))),
                testing::Not(testing::IsEmpty()));
    examine<Forward<Conv2d>>(ragged(units));
  });
}

TEST_P(Waves, FetchAVolumesPlanesWhereTheyLie) {
  for_each_kind([](Units units) {
    if (units.gpu != std::string{"rdna4"}) return;
    units.full_tile += "-unstacked";
    examine_full_tile_each_way(units, ragged_volumes(units.type));
  });
}

// Small enough for Oclgrind, which finds a missing barrier.
TEST_P(Waves, MultiplyTwoSteps) {
  for_each_kind([](const Units& units) {
    if (units.gpu != std::string{"rdna4"} && units.gpu != std::string{"xe2"}) return;
    const MatMul op{.batch = 1, .m = 20, .n = 16, .k = 72, .type = units.type};
    const std::map<std::string, std::vector<std::string>> tiles{
        {"wmma", {"64x64-32x64", "64x64-32x64-one-stage"}},
        {"dpas", {"64x64-16x64"}},
        {"dpas2d", {"64x64-32x32"}}};
    for (const std::string& tile : tiles.at(units.family)) {
      EXPECT_TRUE(solves(context(),
                         Fixed<Forward<MatMul>>{context(), op, units.family + '/' + tile},
                         example_of<Forward<MatMul>>(op)))
          << tile;
    }
  });
}

// Slow with stand-ins.
using AllWaves = Waves;
INSTANTIATE_TEST_SUITE_P(, AllWaves, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(AllWaves, EveryTilingIsRight) {
  list_thoroughly();
  for_each_kind([](const Units& units) {
    const Conv2d op = ragged(units);
    // Between them, these two read each operand along its depth and along its lines.
    examine<Forward<Conv2d>>(op);
    examine<BackpropWeights<Conv2d>>(op);
  });
}

TEST_P(AllWaves, AFullTileIsRightInEachDirection) {
  for_each_kind([](const Units& units) {
    examine_full_tile_each_way(units, ragged(units));
    // Narrower than a 2D read allows, and with rows that are no whole pieces.
    examine_full_tile_each_way(units, Dense{.batch = 5, .inputs = 24, .outputs = 19, .bias = true});
    if (!units.takes_patches()) return;
    Conv2d op{2, 34, 38, {4, 5}, 2, 1, 1, 1, 2, true, Activation::relu};
    examine_full_tile_each_way(units, op);
  });
}

TEST_P(AllWaves, EveryTransposeAndALongSum) {
  for_each_kind([](const Units& units) {
    for (const bool transpose_a : {false, true}) {
      for (const bool transpose_b : {false, true})
        examine_full_tile<Forward<MatMul>>(units, MatMul{3, 72, 136, 88, transpose_a, transpose_b});
    }
    examine_full_tile<Forward<Dense>>(
        units, Dense{.batch = 16, .inputs = 8200, .outputs = 8, .bias = true});
  });
}

TEST_P(AllWaves, EachKindTakesVolumes) {
  for_each_kind([](Units units) {
    if (!units.takes_patches() || !detail::is_narrow(units.type)) return;
    units.full_tile += "-unstacked";
    examine_full_tile_each_way(units, ragged_volumes(units.type));
  });
}

TEST_P(AllWaves, TakeRandomConvolutions) {
  for_each_kind([](const Units& units) {
    if (!units.takes_patches()) return;
    for_seeded_shapes(8, [&] {
      const auto groups = *rc::gen::element(1, 1, 2, 6);
      const auto channels = [&] {
        return groups * (any(0, 2) > 0 ? 8 * any(1, 10 / groups) : any(3, 70 / groups));
      };
      examine_full_tile_each_way(units,
                                 Conv2d{.batch = any(1, 4),
                                        .in_channels = channels(),
                                        .out_channels = channels(),
                                        .input = any_size(7, 11),
                                        .filter = any_size(1, 4),
                                        .padding = any_size(0, 3),
                                        .stride = any_size(1, 3),
                                        .groups = groups,
                                        .bias = any(0, 1) > 0,
                                        .layout = any(0, 3) > 0 ? Layout::nhwc : Layout::nchw});
    });
  });
}

}  // namespace
}  // namespace kernpick::test

// What is listed, and the scratch memory that it takes.
#include "cli/shapes.hpp"
#include "drivers/described.hpp"
#include "kernels/examine.hpp"
#include "ops/operations.hpp"

namespace kernpick::test {
namespace {

// The gradient of a fused activation needs scratch in proportion to the batch.
constexpr Conv2d hungry{.batch = 13,
                        .in_channels = 4,
                        .out_channels = 6,
                        .input = 40,
                        .filter = 3,
                        .padding = 1,
                        .bias = true,
                        .activation = Activation::tanh};

class Resources : public Examiner {
 protected:
  template <class Interface>
  static std::size_t own_candidates(const Conv2d& op, Search search) {
    state_of(context()).search = search;
    auto names = usable(candidates<Interface>(context(), op));
    std::erase_if(names, [](const std::string& name) {
      return name == "reference" || family_of(name) == "clblast";
    });
    return names.size();
  }

  template <class Interface>
  static void expect_a_choice(const Conv2d& op) {
    SCOPED_TRACE(Problem::of<Interface>(op).text());
    const std::size_t standard = own_candidates<Interface>(op, Search::standard);
    EXPECT_GE(standard, 3U);
    EXPECT_GE(own_candidates<Interface>(op, Search::thorough), 4 * standard);
  }

  template <class Interface>
  static void expect_only_a_larger_batch_grows_scratch() {
    const Context fresh{quick()};
    state_of(fresh).target = target();
    Fixed<Interface> layer{fresh, hungry, usable(candidates<Interface>(fresh, hungry)).front()};
    const std::size_t reserved = fresh.statistics().scratch_bytes;
    const auto scratch_after = [&](std::int64_t batch, bool accumulate) {
      Conv2d op = hungry;
      op.batch = batch;
      auto example = example_of<Interface>(op, target().precision);
      example.args.batch = batch;
      EXPECT_TRUE(solves(fresh, layer, example, {.accumulate = accumulate}));
      return fresh.statistics().scratch_bytes;
    };
    for (const std::int64_t batch : {1, 7, 12, 13}) {
      EXPECT_EQ(scratch_after(batch, false), reserved) << batch;
      EXPECT_EQ(scratch_after(batch, true), reserved) << batch;
    }
    EXPECT_GT(scratch_after(40, true), reserved);
  }
};
IN_EVERY_GUISE(Resources);

TEST_P(Resources, EachUngroupedConvolutionHasAChoice) {
  for (const cli::Shape& shape : cli::read_shapes("suites/conv.csv")) {
    const auto& op = std::get<Conv2d>(shape.op);
    if (op.groups > 1) continue;
    expect_a_choice<Forward<Conv2d>>(op);
    expect_a_choice<Backward<Conv2d>>(op);
    expect_a_choice<BackpropWeights<Conv2d>>(op);
  }
}

TEST(DescribedGpus, EveryCandidateHasGroupsOfWholeWavesAndAtMost256) {
  for (const auto& [name, target] : described_gpus) {
    for (const cli::Shape& shape : cli::read_shapes("suites/conv.csv")) {
      const auto task = Conv2d::signature().task(&std::get<Conv2d>(shape.op),
                                                 detail::Direction::backprop_weights);
      for (const detail::Candidate& candidate : task.candidates(target)) {
        if (!candidate.declined.empty() || candidate.identity.family == "subgroup" ||
            candidate.identity.family == "clblast")
          continue;
        const detail::Plan plan = detail::plan_call(task, candidate, target, {task.batch});
        for (const detail::Step& step : plan.steps()) {
          EXPECT_THAT(std::get<detail::Launch>(step).grid.group_size, testing::AnyOf(64, 128, 256))
              << name << ' ' << candidate.name;
        }
      }
    }
  }
}

TEST_P(Resources, ALongReferenceIsLaunchedInPieces) {
  if (target().device.is_cpu) GTEST_SKIP() << "a CPU has no watchdog";
  target().device.cores = 1;
  const Conv2d op{
      .batch = 4, .in_channels = 64, .out_channels = 64, .input = 24, .filter = 3, .padding = 1};
  const auto task = Conv2d::signature().task(&op, detail::Direction::forward);
  const detail::Plan plan =
      detail::plan_call(task, task.candidates(target()).back(), target(), {op.batch});
  const auto& launch = std::get<detail::Launch>(plan.steps().at(0));
  EXPECT_EQ(detail::ceil_div(launch.grid.groups, launch.groups_at_once()), 2);
  EXPECT_TRUE(solves(context(), Fixed<Forward<Conv2d>>{context(), op, "reference"},
                     example_of<Forward<Conv2d>>(op)));
  EXPECT_TRUE(solves(context(), Fixed<BackpropWeights<Conv2d>>{context(), op, "reference"},
                     example_of<BackpropWeights<Conv2d>>(op)));
}

TEST_P(Resources, OnlyALargerBatchGrowsScratch) {
  expect_only_a_larger_batch_grows_scratch<Forward<Conv2d>>();
  expect_only_a_larger_batch_grows_scratch<Backward<Conv2d>>();
  expect_only_a_larger_batch_grows_scratch<BackpropWeights<Conv2d>>();
}

TEST_P(Resources, WeightsThatScratchCannotHoldAreReadInPlace) {
  const Conv2d op{.batch = 2, .in_channels = 30, .out_channels = 30, .input = 4, .filter = 3};
  target().scratch_limit = op.weights_bytes() / sizeof(float) / 2;
  EXPECT_THAT(
      usable(candidates<Forward<Conv2d>>(context(), op)),
      testing::Contains(testing::AnyOf(testing::StartsWith("gemm"), testing::StartsWith("mma"))));
  examine<Forward<Conv2d>>(op);
}

TEST_P(Resources, ASmallScratchLimitTakesTheBatchInSlices) {
  const std::size_t limit = hungry.output_bytes() * 3 / 4;
  target().scratch_limit = limit / sizeof(float);
  const auto rows = candidates<BackpropWeights<Conv2d>>(context(), hungry);
  ASSERT_GT(usable(rows).size(), 1U) << "only the reference is left";
  for (const CandidateReport& row : rows) EXPECT_LE(row.scratch_bytes, limit) << row.name;
  examine_all_directions(hungry);
}

}  // namespace
}  // namespace kernpick::test

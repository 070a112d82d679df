// The search through Auto, on the real device and an injected clock.
#include <map>

#include "support/clock.hpp"
#include "support/exact.hpp"

namespace kernpick::test {
namespace {

constexpr Conv2d conv{.batch = 4,
                      .in_channels = 6,
                      .out_channels = 8,
                      .input = 10,
                      .filter = 3,
                      .padding = 1,
                      .bias = true};

template <class Interface>
class InEachDirection : public testing::Test {};
using Directions = testing::Types<Forward<Conv2d>, Backward<Conv2d>, BackpropWeights<Conv2d>>;
TYPED_TEST_SUITE(InEachDirection, Directions, );

TYPED_TEST(InEachDirection, EveryCandidateIsTimedAndTheFastestWins) {
  const Context context{quick({.zero_time = std::nullopt})};
  const auto rows = candidates<TypeParam>(context, conv);
  auto names = usable(rows);
  std::erase(names, "reference");
  ASSERT_GE(names.size(), 3U);
  script_times(context, [&](std::size_t row) { return rows[row].name == names[1] ? 4ms : 9ms; });

  Auto<TypeParam> layer{context, conv};
  EXPECT_TRUE(solves(context, layer, example_of<TypeParam>(conv)));
  const Report report = layer.report();
  EXPECT_EQ(report.selected, names[1]);
  EXPECT_EQ(report.basis, Basis::fastest);
  EXPECT_NEAR(report.time().count(), 4e-3, 1e-9);
  for (const auto& name : names) EXPECT_EQ(row_of(report, name).outcome, Outcome::timed) << report;
}

TYPED_TEST(InEachDirection, AfterZeroTimeNoLaterCandidateIsBuilt) {
  const Context context{quick()};
  stop_clock(context);
  const std::string first = usable(candidates<TypeParam>(context, conv)).front();
  Auto<TypeParam> layer{context, conv};
  EXPECT_TRUE(solves(context, layer, example_of<TypeParam>(conv)));
  EXPECT_EQ(layer.report().selected, first);
  EXPECT_EQ(layer.report().basis, Basis::zero_time);
  EXPECT_EQ(context.statistics().candidates_tried, 1);

  const Context only_first{quick()};
  const Fixed<TypeParam> pick{only_first, conv, first}, reference{only_first, conv, "reference"};
  constexpr int trial_programs = 1;
  EXPECT_EQ(context.statistics().programs_compiled,
            only_first.statistics().programs_compiled + trial_programs);
}

TYPED_TEST(InEachDirection, ReplaysDeepCl) {
  const Context context{quick()};
  const auto now = stop_clock(context);
  Auto<TypeParam> layer{context, conv};
  layer.add("unusable", std::make_unique<Custom<TypeParam>>(
                            [](const auto&) { throw std::runtime_error("cannot be used"); }));
  std::map<int, int> calls;
  for (const int time : {0, 32, 109, 733, 94, 15, 265}) {
    layer.add(std::to_string(time), right_candidate<TypeParam>(context, conv, [&, time] {
                *now += time * 1ms;
                ++calls[time];
              }));
  }
  layer.prepare();
  EXPECT_EQ(layer.report().selected, "0");
  EXPECT_EQ(layer.report().basis, Basis::zero_time);
  EXPECT_THAT(calls, testing::ElementsAre(testing::Key(0)));
  EXPECT_EQ(context.statistics().candidates_tried, 2);
}

TEST(Auto, SearchesOnceAndOnlyWhenAsked) {
  const Context context{quick()};
  stop_clock(context);
  Auto<Forward<Conv2d>> layer{context, conv};
  EXPECT_EQ(layer.report().basis, Basis::none);
  EXPECT_EQ(context.statistics().programs_compiled, 0);

  layer.prepare();
  const Statistics prepared = context.statistics();
  EXPECT_GT(prepared.candidates_tried, 0);
  layer.prepare();
  Conv2d larger = conv;
  larger.batch = 9;
  auto example = example_of<Forward<Conv2d>>(larger);
  example.args.batch = larger.batch;
  EXPECT_TRUE(solves(context, layer, example, {.accumulate = true}));
  EXPECT_EQ(context.statistics().candidates_tried, prepared.candidates_tried);
  EXPECT_EQ(context.statistics().programs_compiled, prepared.programs_compiled);
}

TEST(Auto, LayersShareTheirPrograms) {
  const Context context{quick()};
  tune(context, Problem{"forward sgd size=100"});
  const auto compiled = context.statistics().programs_compiled;
  const std::string name = usable(candidates<Forward<Sgd>>(context, Sgd{300})).front();
  const Fixed<Forward<Sgd>> other{context, Sgd{300}, name};
  EXPECT_EQ(context.statistics().programs_compiled, compiled);
}

// The search has its own tensors, so state moves by one step only.
TEST(Auto, TheSearchLeavesTheCallersDataAlone) {
  const Context context{quick()};
  const Sgd op{1000, 0.9F, 0.01F};
  EXPECT_TRUE(solves(context, Auto<Forward<Sgd>>{context, op}, example_of<Forward<Sgd>>(op)));
}

TEST(Auto, ReportsProgress) {
  std::vector<Progress> seen;
  const Context context{quick({.zero_time = std::nullopt, .on_progress = [&](const Progress& step) {
                                 seen.push_back(step);
                               }})};
  const Report report = tune(context, Problem::of<Forward<Conv2d>>(conv));
  ASSERT_EQ(std::ssize(seen), context.statistics().candidates_tried + 1);
  EXPECT_EQ(seen.back().index, seen.back().count);
  EXPECT_EQ(seen.back().candidate, report.selected);
  seen.pop_back();
  for (const Progress& step : seen) {
    EXPECT_EQ(step.problem, report.problem);
    EXPECT_EQ(step.count, report.candidates.size());
    EXPECT_EQ(step.candidate, report.candidates.at(step.index).name);
  }
}

TEST(Auto, BenchTimesAllAndVerifyChecksAll) {
  const Context context{quick({.zero_time = 1s, .budget = 0s})};
  const auto problem = Problem::of<Forward<Conv2d>>(conv);
  const Report timed = bench(context, problem);
  const Report checked = verify(context, problem);
  EXPECT_EQ(timed.basis, Basis::fastest);
  EXPECT_EQ(checked.basis, Basis::none);
  for (const std::string& name : usable(candidates(context, problem))) {
    EXPECT_EQ(row_of(checked, name).outcome, Outcome::verified) << checked;
    EXPECT_TRUE(name == "reference" || row_of(timed, name).samples > 10) << timed;
  }
}

}  // namespace
}  // namespace kernpick::test

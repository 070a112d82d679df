// Searches between the caller's calls.
#include <cmath>

#include "stored.hpp"
#include "support/clock.hpp"
#include "support/exact.hpp"

namespace kernpick::test {
namespace {

using detail::Selection;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Seconds turn_length = detail::Background::turn_length;
const std::vector<Script> b_wins{{"a", 9ms}, {"b", 8ms}, {"c", 9ms}};

class InTurns : public Stored {
 protected:
  InTurns() { settings.background = true; }

  Selection first_call(const std::vector<Script>& scripts, const std::string& layer = "layer",
                       std::int64_t batch = 160, std::int64_t image = 1) {
    return tuner->select(task_of(scripts, batch, layer, image), {}).value();
  }

  // What a later call spends on searches.
  Seconds later_call() {
    const Seconds start = now;
    tuner->background().give_turn();
    return now - start;
  }

  void train_until_tuned() {
    events.clear();
    for (; tuner->background().count() > 0; now += 1s) later_call();
    std::erase(events, "idle");
  }

  std::optional<detail::Tuner> tuner{std::in_place, settings, *this, &store};
};

TEST_F(InTurns, TheFirstCallTakesTheFirstThatIsRightOnASlice) {
  const Report report = first_call({{"wrong", 1ms, Flaw::wrong}, {"a", 9ms}, {"b", 1ms}}).report;
  EXPECT_EQ(report.selected, "a");
  EXPECT_EQ(report.basis, Basis::provisional);
  EXPECT_EQ(row_of(report, "b").reason, "the search is pending");
  EXPECT_THAT(events, ElementsAre("layer slice"));
  EXPECT_THAT(built, ElementsAre("a", "wrong"));
  EXPECT_THAT(tuner->picks().used(), IsEmpty());
}

TEST_F(InTurns, TheFirstCallPrefersProgramsThatAreThereAlready) {
  first_call({{.name = "a", .program = "common"}}, "first");
  const std::vector<Script> scripts{{.name = "best guess"}, {.name = "built", .program = "common"}};
  EXPECT_EQ(first_call(scripts, "second").report.selected, "built");
}

TEST_F(InTurns, TheFirstCallTakesAVariationOfAStandardFamilyIfThatSavesABuild) {
  first_call({{.name = "a", .program = "common"}}, "first");
  const std::vector<Script> scripts{
      {.name = "tiles/large"},
      {.name = "loops/any", .program = "common", .standard = false},
      {.name = "tiles/new", .standard = false},
      {.name = "tiles/small", .program = "common", .standard = false}};
  EXPECT_EQ(first_call(scripts, "second").report.selected, "tiles/small");
}

TEST_F(InTurns, WaitingLayersGetTheirFirstProgramsBeforeAnyRaceGetsItsOwn) {
  settings.build_jobs = 2;
  const auto waiting = tuner->lookahead().expect(task_of(b_wins, 8, "waiting"));
  first_call(b_wins);
  ASSERT_EQ(orders.size(), 3U);
  const auto guess = orders[1].lock(), race = orders[2].lock();
  EXPECT_EQ(guess->layer, "waiting");
  EXPECT_THAT(guess->candidates, ElementsAre("a"));
  EXPECT_THAT(race->candidates, ElementsAre("a", "b", "c"));
  EXPECT_GT(guess->priority, race->priority);
}

TEST_F(InTurns, TurnsAreShortAndLeaveTheCallerItsShare) {
  std::vector<Selection> layers;
  for (const char* name : {"one", "two", "three"}) layers.push_back(first_call(b_wins, name));
  EXPECT_EQ(later_call(), 0s) << "the first step gets no turn";
  now += turn_length;
  int turns = 0;
  for (; tuner->background().count() > 0; ++turns) {
    const Seconds turn = later_call();
    ASSERT_GT(turn, 0s);
    EXPECT_LT(turn, turn_length + 40ms);
    now += 0.49 * turn;
    EXPECT_EQ(later_call(), 0s);
    now += 0.02 * turn;
  }
  EXPECT_GT(turns, 3);
  for (const Selection& layer : layers) EXPECT_EQ(layer.pending->winner->report.selected, "b");
}

TEST_F(InTurns, TheCallersWorkIsNotTimedAndTakesNothingFromTheBudget) {
  settings.budget = 2s;
  const Selection layer = first_call(b_wins);
  while (!layer.pending->is_over) {
    now += 1h;
    callers_work = 1s;
    later_call();
  }
  const Report report = layer.pending->winner->report;
  EXPECT_EQ(report.basis, Basis::fastest);
  for (const CandidateReport& row : report.candidates) EXPECT_LT(row.spread, 1us);
  EXPECT_LT(report.search_time, 1s);
}

TEST_F(InTurns, NoTurnIsTakenWhileAHelperOpensTheDevice) {
  helpers_start = 1s;
  first_call(b_wins);
  now += 1s;
  EXPECT_EQ(later_call(), 0s);
  helpers_start = {};
  now += 1s;
  EXPECT_GT(later_call(), 0s);
}

TEST_F(InTurns, ATurnEndsOnceAHelperStarts) {
  first_call(b_wins);
  on_run = [&] {
    if (ran.contains("a")) helpers_start = 1s;  // from its first timed run on
  };
  now += 1s;
  EXPECT_LT(later_call(), turn_length);
  EXPECT_THAT(ran, ElementsAre("a"));
}

TEST_F(InTurns, TheCostliestLayersGoFirst) {
  first_call(b_wins, "small", 10);
  first_call(b_wins, "large", 100);
  first_call(b_wins, "often called", 20).pending->calls += 3;
  train_until_tuned();
  EXPECT_THAT(events, ElementsAre("large", "often called", "small"));
}

TEST_F(InTurns, ASearchWaitsForItsProgramsAndOthersGoMeanwhile) {
  builds_end_at_once = false;
  const Selection large = first_call(b_wins, "large", 100);
  const auto of_large = orders.back().lock();
  now += 1s;
  EXPECT_EQ(later_call(), 0s);
  builds_end_at_once = true;
  const Selection small = first_call(b_wins, "small", 10);
  for (int call = 0; call < 9; ++call, now += 1s) later_call();
  EXPECT_TRUE(small.pending->is_over);
  EXPECT_FALSE(large.pending->is_over);
  of_large->is_over = true;
  train_until_tuned();
  EXPECT_THAT(events, ElementsAre("large"));
}

TEST_F(InTurns, LayersOfOneProblemShareASearchAndNearSizesItsPick) {
  EXPECT_EQ(first_call(b_wins).pending, first_call(b_wins).pending);
  for (const std::int64_t batch : {170, 180, 190}) first_call(b_wins, "layer", batch);
  train_until_tuned();
  EXPECT_THAT(events, ElementsAre("layer", "layer", "layer slice", "layer slice"));
}

TEST_F(InTurns, WaitingFinishesThemAllWhateverIsBuilt) {
  builds_end_at_once = false;
  const Selection one = first_call(b_wins, "one"), two = first_call(b_wins, "two");
  tuner->background().finish_all([&] { return !one.pending->is_over; });
  EXPECT_EQ(tuner->background().count(), 1U);
  tuner->background().finish_all();
  EXPECT_EQ(two.pending->winner->report.selected, "b");
}

TEST_F(InTurns, ACallFromInsideASearchGivesNoTurn) {
  first_call(b_wins, "pending");
  now += 1s;
  on_run = [&] {
    EXPECT_EQ(later_call(), 0s);
    EXPECT_THAT([&] { tuner->background().finish_all(); }, IsRefused("inside a search"));
  };
  EXPECT_EQ(tuner->select(task_of(b_wins), {.is_final = true})->report.basis, Basis::fastest);
}

TEST_F(InTurns, AnExitKeepsWhatIsFinishedAndBansNothing) {
  const Selection large = first_call(b_wins, "large", 100);
  first_call(b_wins, "small", 10);
  tuner->background().finish_all([&] {
    if (events.back() == "large") ran.clear();
    return events.back() != "small" || ran.empty();
  });
  // The context of a process that exits may never be destroyed, so its note is left as it is now.
  std::filesystem::copy(folder / "trials", folder / "left");
  tuner.emplace(settings, *this, &store);
  std::filesystem::remove(folder / "trials");
  std::filesystem::rename(folder / "left", folder / "trials");

  EXPECT_TRUE(first_call(b_wins, "large", 100).report.from_cache);
  const Selection small = first_call(b_wins, "small", 10);
  train_until_tuned();
  for (const CandidateReport& row : small.pending->winner->report.candidates)
    EXPECT_EQ(row.outcome, Outcome::timed);
}

TEST_F(InTurns, OnlyALostDeviceFailsAnotherLayersCall) {
  const Selection wrong = first_call({{"a", 1ms, Flaw::wrong_when_accumulating}}, "wrong");
  train_until_tuned();
  EXPECT_FALSE(wrong.pending->winner);
  first_call({{"a", 1ms}, {"b", 1ms, Flaw::loses_device}});
  EXPECT_THAT([&] { train_until_tuned(); }, Fails(ErrorCode::device_lost, "faulted"));
}

constexpr Conv2d conv{
    .batch = 4, .in_channels = 6, .out_channels = 8, .input = 10, .filter = 3, .padding = 1};
using Layer = Auto<Forward<Conv2d>>;

TEST(Background, ALayerChangesToTheWinnerBetweenTwoCalls) {
  const Context context{quick({.zero_time = std::nullopt, .background = true})};
  const auto now = stop_clock(context);
  const auto example = example_of<Forward<Conv2d>>(conv);
  Layer layer{context, conv};
  EXPECT_TRUE(solves(context, layer, example));
  const Report first = layer.report();
  EXPECT_EQ(first.basis, Basis::provisional);
  EXPECT_THAT(testing::PrintToString(first), HasSubstr("pending"));
  EXPECT_EQ(context.statistics().pending_searches, 1U);

  const auto rows = candidates<Forward<Conv2d>>(context, conv);
  script_times(context, [&](std::size_t row) {
    return family_of(rows[row].name) == family_of(first.selected) ? 90ms : 40ms;
  });
  state_of(context).clock = [ticking = state_of(context).clock, now] { return *now + ticking(); };
  int calls = 0;
  for (; context.statistics().pending_searches > 0; ++calls) {
    EXPECT_EQ(layer.report().selected, first.selected);
    *now += 1h;
    EXPECT_TRUE(solves(context, layer, example));
  }
  EXPECT_GT(calls, 2);
  EXPECT_EQ(layer.report().basis, Basis::fastest);
  EXPECT_NE(family_of(layer.report().selected), family_of(first.selected));

  // Each family adds in its own order, so the bits tell which one ran.
  std::vector<float> values(conv.input_bytes() / sizeof(float));
  for (float next = 0.1F; float& value : values) value = std::sin(next += 1);
  const Buffer input{context, values}, output{context, conv.output_bytes()};
  const auto bits_from = [&](Forward<Conv2d>&& each) {
    each.run({.input = input, .weights = input, .output = output});
    return output.read();
  };
  const auto of_winner = bits_from(Fixed<Forward<Conv2d>>{context, conv, layer.report().selected});
  EXPECT_EQ(bits_from(std::move(layer)), of_winner);
}

TEST(Background, IsSetByItsVariableAndEndedByWaiting) {
  const Variable variable{"KERNPICK_BACKGROUND", "1"};
  Options options = quick();
  options.background.reset();
  const Context context{options};
  stop_clock(context);
  Auto<Forward<Sgd>> layer{context, {9}};
  layer.prepare();
  EXPECT_EQ(layer.report().basis, Basis::provisional);
  context.wait_for_searches();
  EXPECT_EQ(layer.report().basis, Basis::zero_time);
  EXPECT_EQ(context.statistics().pending_searches, 0U);
}

TEST(Background, TuneAndALayerWithItsOwnCandidateSearchAtOnce) {
  const Context context{quick({.background = true})};
  stop_clock(context);
  Layer layer{context, conv};
  layer.add("mine", right_candidate<Forward<Conv2d>>(context, conv));
  layer.prepare();
  EXPECT_EQ(layer.report().selected, "mine");
  EXPECT_EQ(tune(context, Problem{"forward sgd size=9"}).basis, Basis::zero_time);
  EXPECT_EQ(context.statistics().pending_searches, 0U);
}

TEST(Background, ASearchThatFailsIsMadeAgainByItsLayersNextCall) {
  bool fails = true;
  const Context context{quick({.on_progress =
                                   [&](const Progress&) {
                                     if (fails) throw std::runtime_error{"from the callback"};
                                   },
                               .background = true})};
  stop_clock(context);
  const auto example = example_of<Forward<Conv2d>>(conv);
  Layer layer{context, conv};
  layer.prepare();
  context.wait_for_searches();
  EXPECT_THAT([&] { solves(context, layer, example); },
              testing::ThrowsMessage<std::runtime_error>("from the callback"));
  fails = false;
  EXPECT_TRUE(solves(context, layer, example));
  EXPECT_EQ(layer.report().basis, Basis::zero_time);
}

}  // namespace
}  // namespace kernpick::test

// A race alone, on a scripted device and clock.
#include "scripted.hpp"
#include "search/candidates.hpp"

namespace kernpick::test {
namespace {

using detail::Goal;
using detail::Rules;
using testing::ElementsAre;

class Races : public Scripted {
 protected:
  detail::Race& enter(const std::vector<Script>& scripts, const Rules& rules = {}) {
    built.clear();
    ran.clear();
    task_ = task_of(scripts);
    return race_.emplace(task_, settings, *this,
                         detail::list_candidates(task_, settings.target, Search::standard), rules);
  }

  void race(const std::vector<Script>& scripts, const Rules& rules = {}) {
    detail::Race& held = enter(scripts, rules);
    while (held.step()) {
    }
    report = held.report();
    disturbed = held.doubt() == "the device was busy";
  }

  [[nodiscard]] CandidateReport row(const std::string& name) const { return row_of(report, name); }

  Report report;
  bool disturbed = false;

 private:
  detail::Task task_;
  std::optional<detail::Race> race_;
};

TEST_F(Races, EveryCandidateIsTimedAndTheFastestWins) {
  const std::vector<Script> scripts{{"a", 3ms}, {"b", 40us}, {"c", 50ms}, {"d", 45us}};
  race(scripts, {.zero_time = 5us});
  EXPECT_EQ(report.selected, "b");
  EXPECT_EQ(report.basis, Basis::fastest);
  for (const Script& script : scripts) {
    EXPECT_EQ(row(script.name).outcome, Outcome::timed);
    EXPECT_NEAR(row(script.name).time.count(), (script.time + launch).count(), 1e-9);
  }
}

TEST_F(Races, ACandidateThatWouldRunFarLongerThanTheLeaderIsPassedOver) {
  settings.target.device.is_cpu = false;
  race({{"first and slow", 2s}, {"quick", 30ms}, {"slower", 60ms}, {"slow", 700ms}});
  EXPECT_THAT(ran, ElementsAre("quick", "slower"));
  EXPECT_EQ(row("slow").outcome, Outcome::not_tried);
  EXPECT_THAT(row("slow").reason,
              HasSubstr("a slice of it took 23.2 times as long as one of quick"));
}

TEST_F(Races, WhereAllAreLongOnlyThoseThatMightWinRunWhole) {
  settings.target.device.is_cpu = false;
  race({{"a", 3s}, {"wrong", 200ms, Flaw::wrong}, {"b", 600ms}, {"c", 500ms}});
  EXPECT_THAT(ran, ElementsAre("b", "c", "wrong"));
  EXPECT_EQ(report.selected, "c");
}

TEST_F(Races, ABusyDeviceIsNoticedAndAHiccupIsNot) {
  slowdown = [](int burst) { return burst == 2 ? 5.0 : 1.0; };
  race({{"a", 3ms}, {"b", 3ms}});
  EXPECT_FALSE(disturbed);
  slowdown = [](int burst) { return burst % 3 == 0 ? 1.0 : 5.0; };
  race({{"a", 3ms}, {"b", 3ms}});
  EXPECT_TRUE(disturbed);
}

TEST_F(Races, AfterZeroTimeNothingIsBuiltOrRun) {
  race({{"a", 6us}, {"b", 4us}, {"c", 0us}}, {.zero_time = 5us});
  EXPECT_EQ(report.selected, "b");
  EXPECT_EQ(report.basis, Basis::zero_time);
  EXPECT_THAT(built, ElementsAre("a", "b"));
  EXPECT_THAT(ran, ElementsAre("a", "b"));
  EXPECT_EQ(row("c").outcome, Outcome::not_tried);
  EXPECT_THAT(row("c").reason, HasSubstr("zero time"));
}

TEST_F(Races, ZeroTimeNeedsARightResult) {
  race({{"a", 0us, Flaw::wrong}, {"b", 0us, Flaw::wrong_when_accumulating}, {"c", 1us}},
       {.zero_time = 5us});
  EXPECT_EQ(report.selected, "c");
  EXPECT_EQ(report.basis, Basis::zero_time);
  EXPECT_EQ(row("a").outcome, Outcome::rejected);
  EXPECT_THAT(row("b").reason, HasSubstr("wrong with .accumulate"));
}

// As DeepCL measured its kernels on an Intel GPU.
TEST_F(Races, ReplaysDeepCl) {
  const std::vector<Script> scripts{{"0", {}, Flaw::declined},
                                    {"1", 0ms},
                                    {"2", 32ms},
                                    {"3", 109ms},
                                    {"4", 733ms},
                                    {"5", 94ms},
                                    {"6", 15ms},
                                    {"7", 265ms}};
  for (const Seconds zero_time : {Seconds{5us}, Seconds{1ms}}) {
    race(scripts, {.zero_time = zero_time});
    EXPECT_EQ(report.selected, "1");
    EXPECT_EQ(report.basis, Basis::zero_time);
    EXPECT_THAT(built, ElementsAre("1"));
    EXPECT_THAT(ran, ElementsAre("1"));
  }
  race(scripts);
  EXPECT_EQ(report.selected, "1");
  EXPECT_EQ(report.basis, Basis::fastest);
  EXPECT_THAT(ran, ElementsAre("1", "2", "3", "4", "5", "6", "7"));
}

TEST_F(Races, BuildTimeIsShownApartAndNeverCounts) {
  race({{"a", 2ms}, {"b", 1ms, Flaw::none, 5s}});
  EXPECT_EQ(report.selected, "b");
  EXPECT_NEAR(row("b").time.count(), 1e-3 + launch.count(), 1e-9);
  EXPECT_GE(row("b").build_time, 10s);
}

TEST_F(Races, SamplesGoToTheClosest) {
  race({{"a", 10ms}, {"close", 11ms}, {"behind", 14ms}, {"far", 100ms}});
  EXPECT_EQ(row("far").samples, 1);
  EXPECT_GT(row("behind").samples, 1);
  EXPECT_GT(row("close").samples, row("behind").samples);
  EXPECT_EQ(row("a").samples, row("close").samples);
}

// Its check is the first burst, its single call the second, and its samples follow.
TEST_F(Races, AShortKernelSurvivesAHiccupOverItsFirstSamples) {
  for (const int spoiled_samples : {1, 2}) {
    bool was_spoiled = false;
    int own_bursts = 0;
    slowdown = [&](int) {
      own_bursts += static_cast<int>(ran.contains("quicker"));
      const bool is_spoiled =
          own_bursts == 2 || own_bursts == 3 || (spoiled_samples == 2 && own_bursts == 5);
      was_spoiled |= is_spoiled;
      return is_spoiled ? 3.0 : 1.0;
    };
    ran.clear();
    race({{"first", 30us}, {"quicker", 20us}});
    EXPECT_TRUE(was_spoiled);
    EXPECT_EQ(report.selected, "quicker") << report;
  }
}

TEST_F(Races, NothingIsTimedWhileAHelperOpensTheDevice) {
  helpers_start = 1s;
  slowdown = [&](int) { return helpers_start > 0s ? 50 : 1; };
  race({{"first", 10ms}, {"slower", 14ms}});
  EXPECT_NEAR(row("first").time.count(), 10e-3, 1e-4);
}

TEST_F(Races, DriftDoesNotPickTheWinner) {
  slowdown = [](int earlier_bursts) { return earlier_bursts < 4 ? 1.15 : 1; };
  race({{"timed while cold", 10ms}, {"slower", 11ms}});
  EXPECT_EQ(report.selected, "timed while cold");
  EXPECT_NEAR(row("timed while cold").spread.count(), 1.5e-3, 1e-5);
}

TEST_F(Races, OneSlowSampleDoesNotPickTheWinner) {
  slowdown = [](int earlier_bursts) { return earlier_bursts == 2 ? 50 : 1; };
  race({{"interrupted", 10ms}, {"slower", 14ms}});
  EXPECT_EQ(report.selected, "interrupted");
}

TEST_F(Races, PastTheBudgetTheBestSoFarIsUsed) {
  race({{"a", 3ms, Flaw::none, 1s}, {"b", 2ms, Flaw::none, 1s}, {"c", 1ms}}, {.budget = 3s});
  EXPECT_EQ(report.selected, "b");
  EXPECT_EQ(report.basis, Basis::budget);
  EXPECT_THAT(built, ElementsAre("a", "b"));
  EXPECT_THAT(row("c").reason, HasSubstr("budget"));
}

TEST_F(Races, ASpentBudgetStillFindsARightCandidate) {
  race({{"a", 1ms, Flaw::wrong_when_accumulating}, {"b", 3ms}, {"c", 2ms}}, {.budget = 0s});
  EXPECT_EQ(report.selected, "b");
  EXPECT_THAT(built, ElementsAre("a", "b"));
}

TEST_F(Races, FailuresArePassedOver) {
  race({{"a", 1ms, Flaw::build},
        {"b", 1ms, Flaw::launch},
        {"c", 1ms, Flaw::wrong_when_accumulating},
        {"d", 9ms},
        {"reference"}});
  EXPECT_EQ(report.selected, "d");
  EXPECT_EQ(row("a").outcome, Outcome::failed);
  EXPECT_EQ(row("b").outcome, Outcome::failed);
  EXPECT_EQ(row("c").outcome, Outcome::rejected);
  EXPECT_FALSE(built.contains("reference"));
}

TEST_F(Races, TheReferenceIsTheLastResort) {
  race({{"a", 1ms, Flaw::wrong}, {"reference", 1s}});
  EXPECT_EQ(report.selected, "reference");
  EXPECT_EQ(report.basis, Basis::fallback);
}

TEST_F(Races, WithNoneLeftTheErrorListsEachReason) {
  const auto search = [&] {
    race({{"a", {}, Flaw::declined},
          {"b", {}, Flaw::build},
          {"c", {}, Flaw::wrong},
          {"reference", {}, Flaw::launch}});
  };
  EXPECT_THAT(
      search,
      Fails(ErrorCode::no_candidate,
            "a: too wide\n  b: syntax error\n  c: wrong result\n  reference: out of registers"));
}

TEST_F(Races, ALostDeviceEndsTheSearch) {
  const auto search = [&] { race({{"a", 1ms}, {"b", 1ms, Flaw::loses_device}, {"c", 1ms}}); };
  EXPECT_THAT(search, Fails(ErrorCode::device_lost, "a kernel faulted"));
  EXPECT_FALSE(built.contains("c"));
}

TEST_F(Races, AGuessIsTheFirstThatBuildsAndIsRightOnASlice) {
  race({{"a", {}, Flaw::declined},
        {"b", {}, Flaw::build},
        {"wrong", {}, Flaw::wrong},
        {"c", 9ms},
        {"d", 1ms}},
       {.goal = Goal::guess});
  EXPECT_EQ(report.selected, "c");
  EXPECT_EQ(report.basis, Basis::best_guess);
  EXPECT_THAT(ran, testing::IsEmpty());
}

TEST_F(Races, VerifyingChecksAllAndSelectsNone) {
  race({{"a", 1ms}, {"b", 1ms, Flaw::wrong_when_accumulating}, {"reference"}},
       {.goal = Goal::check_all});
  EXPECT_EQ(report.basis, Basis::none);
  EXPECT_EQ(row("a").outcome, Outcome::verified);
  EXPECT_EQ(row("b").outcome, Outcome::rejected);
  EXPECT_EQ(row("reference").outcome, Outcome::verified);
}

TEST_F(Races, WithNoRoomForTheTrialTheGuessIsCheckedOnASlice) {
  has_room_for_whole_trial = false;
  race({{"a", 1ms, Flaw::wrong}, {"b", 9ms}, {"c", 1ms}});
  EXPECT_EQ(report.selected, "b");
  EXPECT_EQ(report.basis, Basis::best_guess);
  EXPECT_EQ(row("a").outcome, Outcome::rejected);
  EXPECT_EQ(row("b").outcome, Outcome::verified);
}

TEST_F(Races, AFaultyPlannerFailsAndIsNotTakenForADecline) {
  race({{"a", 1ms, Flaw::planner}, {"b", 2ms}});
  EXPECT_EQ(row("a").outcome, Outcome::failed);
  EXPECT_EQ(report.selected, "b");
}

TEST_F(Races, ASlowReferenceDoesNotOverrunTheBudget) {
  reference_time = 23s;
  race({{"a", 400ms}, {"b", 300ms}}, {.budget = 1s});
  EXPECT_LT(now, 2s);
  EXPECT_EQ(report.basis, Basis::budget);
  EXPECT_THAT(report.note, HasSubstr("checked on slices"));

  race({{"a", 400ms}, {"b", 300ms}}, {.budget = 100s});
  EXPECT_EQ(report.basis, Basis::fastest);
  EXPECT_EQ(report.note, "");
}

TEST_F(Races, AStepTriesOneCandidateAndAPauseCostsItNothing) {
  detail::Race& paused = enter({{"a", 3ms}, {"b", 2ms}, {"c", 4ms}});
  for (std::size_t before = 0; paused.step(); before = ran.size()) {
    EXPECT_LE(ran.size(), before + 1);
    EXPECT_EQ(paused.report().basis, Basis::none);
    now += 1h;
  }
  EXPECT_EQ(paused.report().selected, "b");
  EXPECT_NEAR(paused.report().time().count(), 2e-3 + launch.count(), 1e-9);
}

}  // namespace
}  // namespace kernpick::test

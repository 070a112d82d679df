// When a search is made, and among which candidates: on a scripted device and clock.
#include <filesystem>
#include <thread>

#include "stored.hpp"

namespace kernpick::test {
namespace {

namespace fs = std::filesystem;
using detail::Tuner;
using testing::ElementsAre;

class Tuning : public Stored {
 protected:
  Tuning() { settings.search_every_size = true; }

  Report pick(Tuner& tuner, const std::vector<Script>& scripts, std::int64_t batch = 160) {
    ran.clear();
    return tuner.select(task_of(scripts, batch), {}).value().report;
  }

  // As a new process would, with the cache on.
  Report pick_afresh(const std::vector<Script>& scripts, std::int64_t batch = 160) {
    Tuner tuner{settings, *this, &store};
    return pick(tuner, scripts, batch);
  }

  void ban(const std::string& name) {
    detail::Quarantine{store, settings.subject_of("scripted"), settings.kernels, ""}.ban(name);
  }

  Tuner uncached{settings, *this, nullptr};
};

TEST_F(Tuning, AnotherBatchRacesTheLeadersAndTheFamiliesThatWereNotTimed) {
  pick_afresh({{"gemv", {}, Flaw::declined}, {"gemm/a", 3ms}, {"gemm/b", 9ms}, {"direct", 9ms}},
              64);
  const Report report =
      pick_afresh({{"gemv", 1ms}, {"gemm/a", 13ms}, {"gemm/b", 20ms}, {"direct", 20ms}}, 1);
  EXPECT_THAT(ran, ElementsAre("gemm/a", "gemv"));
  EXPECT_EQ(report.selected, "gemv");
}

TEST_F(Tuning, IfTheOtherBatchsWinnerDeclinesEveryFamilyRaces) {
  pick_afresh({{"gemv", 1ms}, {"gemm", 13ms}, {"direct", 20ms}}, 1);
  pick_afresh({{"gemv", {}, Flaw::declined}, {"gemm", 9ms}, {"direct", 3ms}}, 64);
  EXPECT_THAT(ran, ElementsAre("direct", "gemm"));
}

TEST_F(Tuning, ALeaderThatHasAnotherNameAtThisBatchIsRacedAsAFamily) {
  pick_afresh({{"gemv/2", 1ms}, {"gemm", 13ms}}, 2);
  pick_afresh({{"gemv/3", 1ms}, {"gemm", 13ms}}, 3);
  EXPECT_THAT(ran, ElementsAre("gemv/3"));
}

TEST_F(Tuning, IdenticalLayersShareOneSearchWithTheCacheOff) {
  pick(uncached, {{"a", 3ms}, {"b", 2ms}});
  const Report second = pick(uncached, {{"a", 1ms}, {"b", 2ms}});
  EXPECT_EQ(second.selected, "b");
  EXPECT_EQ(uncached.candidates_tried(), 2);
  EXPECT_FALSE(second.from_cache);
  EXPECT_THAT(second.note, HasSubstr("shares the pick"));
}

TEST_F(Tuning, ThreadsShareOneBudget) {
  settings.budget = 1s;
  std::vector<detail::Task> tasks;
  tasks.reserve(6);
  for (int batch = 1; batch <= 6; ++batch)
    tasks.push_back(task_of({{"a", 30ms}, {"b", 100ms}, {"c", 300ms}, {"d", 300ms}}, batch));
  on_run = [] { std::this_thread::sleep_for(1ms); };  // so that the others arrive meanwhile
  std::vector<std::thread> threads;
  threads.reserve(tasks.size());
  for (detail::Task& task : tasks) {
    task.key.layer = task.text;
    threads.emplace_back([&] { uncached.select(task, {}); });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_LT(now, 2s);
}

TEST_F(Tuning, ASearchThatIsStoppedLeavesNoPickAndNoBan) {
  Tuner tuner{settings, *this, &store};
  EXPECT_FALSE(
      tuner.select(task_of({{"a", 3ms}, {"b", 2ms}}), {.go_on = [&] { return ran.empty(); }}));
  EXPECT_THAT(ran, ElementsAre("a"));
  EXPECT_EQ(pick(tuner, {{"a", 3ms}, {"b", 2ms}}).selected, "b");
  EXPECT_THAT(store.names_under("bans"), testing::IsEmpty());
}

TEST_F(Tuning, AnInterruptBansNothingThatHasRunToItsEnd) {
  // A copy of a search's notes is what its process would leave if it died at that moment.
  const fs::path left = folder / "left";
  for (const int fatal_run : {2, 3, 4, 1, 1, 1, 1, 1}) {
    on_run = [&, runs = 0]() mutable {
      if (++runs == fatal_run) fs::copy(folder / "trials", left);
    };
    Tuner tuner{settings, *this, &store};
    ran.clear();
    tuner.select(task_of({{"a", 3ms}, {"reference", 1s}}), {.go_on = [&] { return ran.empty(); }});
    fs::remove_all(folder / "trials");
    if (fs::exists(left)) fs::rename(left, folder / "trials");
    fs::create_directories(folder / "trials");
  }
  on_run = [] {};
  EXPECT_EQ(pick_afresh({{"a", 3ms}, {"reference", 1s}}).selected, "a");
}

TEST_F(Tuning, APickMadeUnderABanIsMarkedAndHoldsOnlyWhereTheBanDoes) {
  const std::vector<Script> scripts{{"a", 1ms}, {"b", 9ms}};
  ban("a");
  Tuner tuner{settings, *this, &store};
  const Report report = pick(tuner, scripts);
  EXPECT_EQ(report.selected, "b");
  EXPECT_THAT(report.note, HasSubstr("raced again once the ban ends on a"));
  EXPECT_TRUE(pick_afresh(scripts).from_cache);

  ASSERT_TRUE(uncached.picks().add_imported(tuner.picks().used().at(0)));
  EXPECT_EQ(pick(uncached, scripts).selected, "a");
  fs::remove_all(folder / "bans");
  EXPECT_EQ(pick_afresh(scripts).selected, "a");
}

TEST_F(Tuning, OnTensorsBeyondAnyCacheACandidateAtTheBandwidthEndsTheRace) {
  settings.zero_time = 5us;
  std::optional<Limits> limits = Limits{.memory_bytes_per_second = 1e12};
  settings.known_limits = [&] { return limits; };
  const auto tried = [&](std::int64_t floats, bool in_part = false) {
    detail::Task task = task_of({{"slow", 4100us}, {"at the limit", 3990us}, {"later", 3990us}});
    task.tensors = [=](const detail::Request&, Precision) {
      return std::vector{detail::reads("input", {floats}).in_part_if(in_part)};
    };
    Tuner tuner{settings, *this, nullptr};
    const Report report = tuner.select(task, {}).value().report;
    EXPECT_EQ(report.basis == Basis::zero_time, report.note.find("bandwidth") != std::string::npos);
    return tuner.candidates_tried();
  };
  EXPECT_EQ(tried(1'000'000'000), 2);
  EXPECT_EQ(tried(1'000'000'000, true), 3);
  limits->memory_bytes_per_second = 1e11;
  EXPECT_EQ(tried(100'000'000), 3) << "a cache may hold much of this";
  limits->busy = true;
  EXPECT_EQ(tried(1'000'000'000), 3);
  limits.reset();
  EXPECT_EQ(tried(1'000'000'000), 3);
}

TEST_F(Tuning, TheFirstSearchHasTheProgramsOfEveryWaitingLayerCompiled) {
  settings.build_jobs = 2;
  const std::vector<Script> scripts{{"a", 1ms}, {"b", 2ms}};
  pick_afresh(scripts);
  Tuner tuner{settings, *this, &store};
  const auto known = tuner.lookahead().expect(task_of(scripts));
  const auto waiting = tuner.lookahead().expect(task_of(scripts, 8, "waiting"));
  tuner.lookahead().expect(task_of(scripts, 8, "gone"));
  orders.clear();
  pick(tuner, scripts);
  EXPECT_THAT(orders, testing::IsEmpty()) << "a warm start compiles nothing";

  on_run = [&] {
    ASSERT_EQ(orders.size(), 2U);
    EXPECT_EQ(orders[0].lock()->layer, "first");
    EXPECT_EQ(orders[1].lock()->layer, "waiting");
    EXPECT_THAT(orders[1].lock()->candidates, ElementsAre("a", "b"));
    EXPECT_GT(orders[0].lock()->priority, orders[1].lock()->priority);
  };
  tuner.select(task_of(scripts, 8, "first"), {});
  EXPECT_TRUE(orders.at(0).expired()) << "what a race has not needed is dropped";
  EXPECT_FALSE(orders.at(1).expired());
}

TEST_F(Tuning, AfterZeroTimeNoBuildIsWaitedFor) {
  settings.zero_time = 5us;
  builds_end_at_once = false;
  EXPECT_EQ(pick(uncached, {{"a", 1us}, {"b", 0us, Flaw::none, 1h}}).selected, "a");
  EXPECT_THAT(built, ElementsAre("a"));
}

TEST_F(Tuning, AWarmStartReadsEachStoredPickOnce) {
  for (const int batch : {1, 2, 3}) pick_afresh({{"a", 1ms}}, batch);
  Tuner tuner{settings, *this, &store};
  EXPECT_TRUE(pick(tuner, {{"a", 1ms}}, 1).from_cache);
  fs::remove_all(folder);
  EXPECT_TRUE(pick(tuner, {{"a", 1ms}}, 2).from_cache);
  EXPECT_TRUE(pick(tuner, {{"a", 1ms}}, 3).from_cache);
}

TEST_F(Tuning, APickThatAnotherProcessStoresLaterIsFound) {
  Tuner tuner{settings, *this, &store};
  pick(tuner, {{"a", 1ms}}, 1);
  pick_afresh({{"a", 1ms}}, 2);
  EXPECT_TRUE(pick(tuner, {{"a", 1ms}}, 2).from_cache);
}

}  // namespace
}  // namespace kernpick::test

// Trials that end their process.
#include <csignal>
#include <future>
#include <latch>
#include <thread>

#include "cache/fixture.hpp"
#include "drivers/shim.hpp"
#include "search/quarantine.hpp"

namespace kernpick::test {
namespace {

using detail::Quarantine;

class Crashes : public Cached {
 protected:
  static constexpr int rounds = 300;  // of a test that needs two threads to meet

  Crashes() {
    share_folder_with_children();
    shared_store.emplace(folder, 1 << 20, [](const std::string&) {});
  }

  // Calls `mishap` at the first launch of the first candidate.
  void search_with(const std::function<cl_int()>& mishap) const {
    bool started = false;
    const Context context{with_cache({.on_progress = [&](const Progress&) { started = true; }})};
    int builds = 0;
    const shim::Failing faulty{[&](std::string_view function, std::size_t) {
      if (started && function == "clBuildProgram") ++builds;
      return builds == 1 && function == "clEnqueueNDRangeKernel" ? ++builds, mishap() : CL_SUCCESS;
    }};
    Auto<Forward<Sgd>>{context, sgd}.prepare();
  }

  [[nodiscard]] std::string ban() const { return *store().read(store().names_under("bans").at(0)); }
  void end_the_ban() const {
    store().write(store().names_under("bans").at(0), ban().substr(0, 2) + "0");
  }
  [[nodiscard]] detail::Store store() const {
    return {folder, 1 << 20, [](const std::string&) {}};
  }

  // A search's. If it is destroyed with a candidate noted, that looks like its process's death.
  Quarantine quarantine(const detail::Node& node = detail::this_node()) {
    return {*shared_store, {}, "kernels", "a problem", node};
  }

  std::optional<detail::Store> shared_store;
};

TEST_F(Crashes, TheNextProcessPassesOverTheCandidateUntilItsBanEnds) {
  EXPECT_EXIT(search_with([] { return std::raise(SIGKILL); }), testing::KilledBySignal(SIGKILL),
              "");
  const Run next = step();
  EXPECT_EQ(next.report.selected, "reference");
  EXPECT_EQ(next.report.candidates[0].reason, Quarantine::reason);
  EXPECT_THAT(next.log, HasSubstr("ended an earlier process"));
  EXPECT_THAT(next.report.note, HasSubstr("not stored, since the other candidates are banned"));

  end_the_ban();
  EXPECT_EQ(family_of(step().report.selected), "map");
}

TEST_F(Crashes, ALostDeviceBansItForLongerEachTime) {
  const auto seconds_banned = [&] {
    EXPECT_THAT([&] { search_with([] { return CL_INVALID_COMMAND_QUEUE; }); },
                Fails(ErrorCode::device_lost, "lost"));
    EXPECT_EQ(step().report.selected, "reference");
    return std::stoll(ban().substr(2)) - std::time(nullptr);
  };
  EXPECT_NEAR(seconds_banned(), 3600, 600);
  end_the_ban();
  EXPECT_NEAR(seconds_banned(), 8 * 3600, 600);
}

TEST_F(Crashes, ASearchThatIsStillRunningBansNothing) {
  Quarantine searching = quarantine();
  searching.note_first_run("map/4");
  EXPECT_FALSE(quarantine().bans("map/4"));
  searching.clear_note();
  EXPECT_THAT(files("bans"), testing::IsEmpty());
}

TEST_F(Crashes, ThreadsThatStartTogetherBothSeeTheBan) {
  for (int round = 0; round < rounds; ++round) {
    const std::string candidate = std::to_string(round);
    quarantine().note_first_run(candidate);
    std::latch together{2};
    const auto is_banned = [&] {
      together.arrive_and_wait();
      return quarantine().bans(candidate);
    };
    std::future<bool> elsewhere = std::async(std::launch::async, is_banned);
    ASSERT_TRUE(is_banned());
    ASSERT_TRUE(elsewhere.get());
  }
}

TEST_F(Crashes, ANewNoteSurvivesAThreadThatLooksForOldOnes) {
  const std::jthread looking{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      quarantine();
      std::this_thread::yield();
    }
  }};
  for (int round = 0; round < rounds; ++round) {
    const std::string candidate = std::to_string(round);
    quarantine().note_first_run(candidate);
    ASSERT_TRUE(quarantine().bans(candidate));
  }
}

// Where locks are local to a node, the others see a live search's note as unlocked.
TEST_F(Crashes, AnotherNodesNoteBansNothingUntilItIsStale) {
  quarantine({"another host", "another boot"}).note_first_run("map/4");
  EXPECT_FALSE(quarantine().bans("map/4"));

  const fs::path note = files("trials").at(0);
  fs::last_write_time(note, fs::last_write_time(note) - 2h);
  EXPECT_TRUE(quarantine().bans("map/4"));
}

TEST_F(Crashes, ANodeKnowsItsNotesAfterARebootAndInANewContainer) {
  const detail::Node here = detail::this_node();
  quarantine({here.host, "an earlier boot"}).note_first_run("map/4");
  quarantine({"a container", here.boot}).note_first_run("map/8");
  const Quarantine next = quarantine();
  EXPECT_TRUE(next.bans("map/4"));
  EXPECT_TRUE(next.bans("map/8"));
}

TEST_F(Crashes, AFirstRunThatHasComeToItsEndIsNeverBanned) {
  {
    Quarantine interrupted = quarantine();
    interrupted.note_finished("map/4");
    interrupted.note_first_run("map/8");
  }
  for (int process = 0; process < 8; ++process) quarantine().note_first_run("map/4");
  EXPECT_FALSE(quarantine().bans("map/4"));
  EXPECT_TRUE(quarantine().bans("map/8"));
}

TEST_F(Crashes, ALaterCheckMustEndTwoProcesses) {
  quarantine().note_later_check("map/4");
  EXPECT_FALSE(quarantine().bans("map/4"));
  quarantine().note_later_check("map/4");
  EXPECT_TRUE(quarantine().bans("map/4"));
}

}  // namespace
}  // namespace kernpick::test

// Processes that share a cache. Each is this program again, which runs one of the Worker tests.
#include <array>
#include <future>
#include <thread>

#include "cache/fixture.hpp"
#include "cli/child.hpp"
#include "search/held_file.hpp"
#include "system/host.hpp"

namespace kernpick::test {
namespace {

class Processes : public Cached {
 protected:
  // What it printed, unless it passed.
  std::future<std::string> start_worker(const std::string& test) {
    const fs::path output = folder / fmt::format("output-{}", ++workers_);
    return std::async(std::launch::async, [=] {
      const cli::Ending ending = cli::run_child(
          cli::own_program(),
          {"--gtest_filter=Worker.DISABLED_" + test + '*', "--gtest_also_run_disabled_tests"},
          output, output.string() + "-errors", 10min);
      const bool passed =
          ending.exit_code == 0 && contents(output).find("1 test.") != std::string::npos;
      return passed ? "" : ending.how + '\n' + contents(output);
    });
  }

 private:
  Variable shared_{"KERNPICK_CACHE", folder.string()};
  int workers_ = 0;
};

constexpr std::array sizes{100, 200, 300, 400};

TEST(Worker, DISABLED_TunesIntoTheCacheThatTheEnvironmentNames) {
  const Context context{Options{}};
  stop_clock(context);
  for (const int size : sizes) {
    EXPECT_TRUE(
        solves(context, Auto<Forward<Sgd>>{context, {size}}, example_of<Forward<Sgd>>(Sgd{size})));
  }
}

TEST_F(Processes, EightTuneAtOnce) {
  std::array<std::future<std::string>, 8> workers;
  for (auto& worker : workers) worker = start_worker("Tunes");
  for (auto& worker : workers) EXPECT_EQ(worker.get(), "");

  EXPECT_EQ(cache().list().size(), sizes.size());
  EXPECT_EQ(files("picks").size(), sizes.size());
  const Context context{with_cache()};
  for (const int size : sizes) {
    EXPECT_TRUE(
        solves(context, Auto<Forward<Sgd>>{context, {size}}, example_of<Forward<Sgd>>(Sgd{size})));
  }
  EXPECT_EQ(context.statistics().candidates_tried, 0);
  EXPECT_EQ(context.statistics().programs_compiled, 0);
}

bool comes_to_exist(const fs::path& file) {
  for (int tries = 0; tries < 6000 && !fs::exists(file); ++tries) std::this_thread::sleep_for(10ms);
  return fs::exists(file);
}

detail::Quarantine quarantine_in(detail::Store& store) {
  return {store, {.device = {}, .layer = "a layer"}, "kernels", "a problem"};
}

TEST(Worker, DISABLED_DiesInATrialWhenItIsTold) {
  const fs::path folder = detail::environment("KERNPICK_CACHE");
  detail::Store store{folder, 1 << 20, [](const std::string&) {}};
  detail::Quarantine quarantine = quarantine_in(store);
  quarantine.note_first_run("deadly");
  save(folder / "noted", "");
  if (comes_to_exist(folder / "die")) std::_Exit(7);
}

TEST_F(Processes, ANoteIsLockedWhileItsProcessLivesAndThenBecomesABan) {
  detail::Store store{folder, 1 << 20, [](const std::string& trouble) { FAIL() << trouble; }};
  auto worker = start_worker("Dies");
  ASSERT_TRUE(comes_to_exist(folder / "noted"));
  const fs::path note = files("trials").at(0);
  EXPECT_FALSE(detail::HeldFile{note}.is_held());
  EXPECT_NE(contents(note), "") << "the lock keeps no reader out";
  EXPECT_FALSE(quarantine_in(store).bans("deadly"));

  save(folder / "die", "");
  EXPECT_THAT(worker.get(), testing::StartsWith("exit code 7"));
  EXPECT_TRUE(quarantine_in(store).bans("deadly"));
  EXPECT_THAT(files("trials"), testing::IsEmpty());
}

}  // namespace
}  // namespace kernpick::test

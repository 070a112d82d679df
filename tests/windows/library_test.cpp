// What the library does otherwise on Windows. This program has no manifest, so its code page is not
// UTF-8.
#include <bit>
#include <cstdio>
#include <fstream>
#include <thread>

#include "cache/fixture.hpp"
#include "runtime/process.hpp"
#include "system/host.hpp"
#include "system/windows_api.hpp"

namespace kernpick::test {
namespace {

using OnWindows = Cached;

TEST_F(OnWindows, TheCacheIsUnderLocalAppData) {
  const fs::path data = folder / L"Jürgen 王";
  const Variable unset{"KERNPICK_CACHE", ""};
  const Variable not_for_windows{"XDG_CACHE_HOME", folder.string()};
  const Variable base{"LOCALAPPDATA", detail::utf8_of(data.native())};
  EXPECT_EQ(Cache{}.folder(), data / "kernpick");
  EXPECT_FALSE(is_reused({.cache = ""}));
  EXPECT_TRUE(is_reused({.cache = ""}));
  EXPECT_TRUE(fs::exists(data / "kernpick/picks"));

  const Variable none{"LOCALAPPDATA", ""};
  EXPECT_THAT([] { Cache{}; }, IsRefused("the cache is off"));
}

TEST_F(OnWindows, AFoldersNameIsUtf8) {
  const std::string named = folder.string() + "\\Größe 大小 🙂";
  EXPECT_TRUE(step({.cache = named}).report.stored);
  EXPECT_TRUE(fs::exists(folder / L"Größe 大小 🙂" / "picks"));
  const Variable variable{"KERNPICK_CACHE", named};
  EXPECT_EQ(Cache{}.list().size(), 1U);
  EXPECT_THAT([] { Cache{{.cache = "M\xFCller"}}; }, IsRefused("is not in UTF-8"));
}

TEST_F(OnWindows, AnEntryIsReplacedOnceItsReaderIsDone) {
  detail::Store store{folder, 1 << 20, [](const std::string&) {}};
  store.write("picks/one", "old");
  std::ifstream reader{files().at(0)};
  EXPECT_THAT(store.write("picks/one", "new"), testing::Optional(HasSubstr("cannot write")));
  EXPECT_EQ(store.read("picks/one"), "old");
  EXPECT_EQ(files().size(), 1U);

  std::thread finishing{[&] {
    std::this_thread::sleep_for(100ms);
    reader.close();
  }};
  EXPECT_EQ(store.write("picks/one", "new"), std::nullopt);
  finishing.join();
  EXPECT_EQ(store.read("picks/one"), "new");
}

TEST_F(OnWindows, ThreadsCompileAhead) {
  const Context context{with_cache({.build_jobs = 2})};
  const Auto<Forward<Add>> waiting{context, {.batch = 2, .size = 8}};
  Auto<Forward<Sgd>>{context, sgd}.prepare();
  const detail::Runtime& runtime = state_of(context).runtime;
  EXPECT_TRUE(runtime.programs.can_build_ahead());

  // Without workers, only the programs of the layer that has run are ever compiled.
  const std::int64_t alone = step({.cache = "off"}).statistics.programs_compiled;
  for (int tries = 0; tries < 600 && context.statistics().programs_compiled <= alone + 1; ++tries)
    std::this_thread::sleep_for(100ms);
  EXPECT_GT(context.statistics().programs_compiled, alone + 1);
}

TEST_F(OnWindows, AHelperIsRefused) {
  EXPECT_THAT([] { Context{quick({.helper = "kernpick-helper.exe"})}; },
              IsRefused("on Windows it can only be off"));
}

TEST_F(OnWindows, AnExitFirstStopsTheWorkOfAContextThatIsNeverDestroyed) {
  share_folder_with_children();
  const auto exit_while_compiling = [] {
    new detail::AtExit{[] { std::fputs("in time", stderr); }};
    const auto* context = new Context{quick({.background = true, .build_jobs = 2})};
    (new Auto<Forward<Dense>>{*context, {8, 16, 4}})->prepare();
    std::exit(3);
  };
  EXPECT_EXIT(exit_while_compiling(), testing::ExitedWithCode(3), "in time");
}

TEST(WindowsHost, CountsOnlyTheCoresThatTheProcessMayUse) {
  DWORD_PTR before = 0, all = 0;
  ASSERT_TRUE(GetProcessAffinityMask(GetCurrentProcess(), &before, &all));
  ASSERT_TRUE(SetProcessAffinityMask(GetCurrentProcess(), all));
  EXPECT_GE(detail::allowed_cores(), std::popcount(all));
  ASSERT_TRUE(SetProcessAffinityMask(GetCurrentProcess(), 1));
  EXPECT_EQ(detail::allowed_cores(), 1);
  SetProcessAffinityMask(GetCurrentProcess(), before);
}

TEST(WindowsHost, CountsCpuTimeOnlyWhileAThreadRuns) {
  const Seconds start = detail::process_cpu_time();
  std::this_thread::sleep_for(500ms);
  EXPECT_LT(detail::process_cpu_time() - start, 250ms);
  const auto end = std::chrono::steady_clock::now() + 10s;
  while (detail::process_cpu_time() - start < 300ms)
    ASSERT_LT(std::chrono::steady_clock::now(), end);
}

TEST(WindowsHost, GivesEachThreadItsOwnText) {
  detail::text_of_this_thread() = "mine";
  std::thread{[] {
    EXPECT_EQ(detail::text_of_this_thread(), "");
    detail::text_of_this_thread().assign(1000, 'x');
  }}.join();
  EXPECT_EQ(detail::text_of_this_thread(), "mine");
}

}  // namespace
}  // namespace kernpick::test

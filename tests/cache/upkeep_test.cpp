// The folder, its size, and the Cache class.
#include "cache/fixture.hpp"

namespace kernpick::test {
namespace {

using testing::ElementsAre;
using Upkeep = Cached;

// Files as release 0.1 wrote them. Every later release must open them, so they never change.
constexpr const char* version_1_cache = "tests/cache/version_1";
constexpr const char* version_1_export = "tests/cache/version_1/export.json";

void expect_the_version_1_pick(const std::vector<StoredPick>& picks) {
  ASSERT_EQ(picks.size(), 1U);
  const Report& report = picks[0].report;
  EXPECT_EQ(report.problem, "forward dense batch=8 inputs=16 outputs=4");
  EXPECT_EQ(report.device, "Abacus");
  EXPECT_EQ(report.selected, "gemm/8x8");
  EXPECT_EQ(report.basis, Basis::fastest);
  EXPECT_EQ(report.time(), 250us);
  EXPECT_EQ(row_of(report, "clblast").reason, "its family is switched off");
  EXPECT_EQ(picks[0].driver, "1.0");
  EXPECT_EQ(picks[0].precision, Precision::tf32);
  EXPECT_EQ(picks[0].search, Search::thorough);
  EXPECT_TRUE(picks[0].stale);
}

TEST_F(Upkeep, AVersion1EntryStillOpens) {
  fs::copy(version_1_cache, folder, fs::copy_options::recursive);
  expect_the_version_1_pick(cache().list());
  EXPECT_EQ(cache().import_picks(cache().export_picks()), 1U);
  expect_the_version_1_pick(cache().list());  // replaced, and not doubled
}

TEST_F(Upkeep, AVersion1ExportStillImports) {
  EXPECT_EQ(cache().import_picks(contents(version_1_export)), 1U);
  expect_the_version_1_pick(cache().list());
}

TEST_F(Upkeep, AnExportCarriesPicksToAnotherCache) {
  const std::string selected = step().report.selected;
  const std::string other = (folder / "other").string();
  EXPECT_EQ(Cache{{.cache = other}}.import_picks(cache().export_picks()), 1U);
  const Run run = step({.cache = other});
  EXPECT_EQ(run.report.selected, selected);
  EXPECT_EQ(run.statistics.candidates_tried, 0);
}

TEST_F(Upkeep, AnExportImportsAsAnEditorSavedIt) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : contents(version_1_export)) saved += c == '\n' ? "\r\n" : std::string{c};
  EXPECT_EQ(cache().import_picks(saved), 1U);
}

TEST_F(Upkeep, AFaultyExportAddsNothing) {
  const std::string good = contents(version_1_export);
  const auto importing = [&](const std::string& text) {
    return [this, text] { cache().import_picks(text); };
  };
  EXPECT_THAT(importing(""), IsRefused("not an export of picks"));
  EXPECT_THAT(importing("[1, 2]"), IsRefused("not an export of picks"));
  EXPECT_THAT(importing(good.substr(0, good.size() / 2)), IsRefused("line"));
  EXPECT_THAT(importing(replaced(good, "kernpick-picks", "other")), IsRefused("its format"));
  EXPECT_THAT(importing(replaced(good, "\"version\": 1", "\"version\": 2")),
              IsRefused("it has version 2"));
  EXPECT_THAT(importing(replaced(good, "fastest", "best")),
              IsRefused("pick 1 of the export: found \"best\""));
  EXPECT_THAT(importing(replaced(good, "gemm/8x8", "other")), IsRefused("not among its timed"));
  EXPECT_THAT(importing(replaced(good, "\n ]", ", {}]")), IsRefused("pick 2 of the export"));
  EXPECT_TRUE(files().empty());
}

TEST_F(Upkeep, ACountInAnExportMustBeWholeAndFit) {
  const auto importing = [&](const std::string& field, const std::string& number) {
    const std::string key = '"' + field + "\": ";
    return cache().import_picks(
        replaced(contents(version_1_export), key, key + number + ", \"unused\": "));
  };
  for (const std::string field : {"version", "samples", "scratch_bytes", "scratch_limit_bytes"}) {
    for (const char* number : {"-1", "1.5", "3.33e23", "18446744073709551616"}) {
      EXPECT_THAT([&] { importing(field, number); }, IsRefused(field + " is ")) << number;
    }
    EXPECT_EQ(importing(field, "1.0"), 1U) << field;
  }
  EXPECT_THAT([&] { importing("samples", "2147483648"); }, IsRefused("below 2^31"));
}

TEST_F(Upkeep, ClearLeavesForeignFiles) {
  EXPECT_FALSE(is_reused());
  const std::size_t entries = files().size();
  const std::vector<fs::path> foreign{folder / "notes.txt", folder / "picks/notes.txt"};
  for (const fs::path& file : foreign) save(file, "mine");
  EXPECT_EQ(cache().clear(), entries);
  EXPECT_THAT(files(), testing::UnorderedElementsAreArray(foreign));
}

TEST_F(Upkeep, PastTheLimitTheEntriesUsedLongestAgoGo) {
  detail::Store store{folder, 3500, [](const std::string& trouble) { ADD_FAILURE() << trouble; }};
  auto used = fs::file_time_type::clock::now() - 24h;
  for (const std::string name : {"programs/a", "programs/b", "programs/c"}) {
    store.write(name, std::string(900, 'x'));
    fs::last_write_time(folder / (name + ".kernpick"), used += 1h);
  }
  EXPECT_TRUE(store.read("programs/a"));
  store.write("programs/d", std::string(900, 'x'));
  EXPECT_THAT(store.names_under("programs"), ElementsAre("programs/a", "programs/c", "programs/d"));
}

TEST_F(Upkeep, LayersKeepToTheLimit) {
  constexpr std::uintmax_t limit = 4000;
  const Context context{with_cache({.cache_limit = limit})};
  for (int size = 1; size <= 10; ++size) tune(context, Problem::of<Forward<Sgd>>({size}));
  std::uintmax_t bytes = 0;
  for (const fs::path& file : files()) bytes += fs::file_size(file);
  EXPECT_LE(bytes, limit);
  EXPECT_FALSE(cache().list().empty());
}

TEST_F(Upkeep, TheFolderComesFromTheOptionOrTheEnvironment) {
  const Variable on_posix{"XDG_CACHE_HOME", folder.string()};
  const Variable on_windows{"LOCALAPPDATA", folder.string()};
  const Variable unset{"KERNPICK_CACHE", ""};
  EXPECT_EQ(Cache{}.folder(), folder / "kernpick");
  const Variable named{"KERNPICK_CACHE", (folder / "named").string()};
  EXPECT_EQ(Cache{}.folder(), folder / "named");
  EXPECT_EQ(cache().folder(), folder);

  EXPECT_THAT([] { Cache{{.cache = "off"}}; }, IsRefused("the cache is off"));
  EXPECT_FALSE(is_reused({.cache = "off"}));
  EXPECT_FALSE(fs::exists(folder / "named"));
}

}  // namespace
}  // namespace kernpick::test

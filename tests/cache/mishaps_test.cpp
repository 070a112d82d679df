// Whatever happens to the cache, results stay right.
#include "cache/fixture.hpp"
#include "plan/hash.hpp"

namespace kernpick::test {
namespace {

class Mishaps : public Cached {
 protected:
  void expect_recovery_from(const std::function<void(std::string&)>& damage) {
    EXPECT_FALSE(is_reused());
    for (const fs::path& file : files()) {
      std::string text = contents(file);
      damage(text);
      save(file, text);
    }
    EXPECT_TRUE(cache().list().empty());
    const Run run = step();
    EXPECT_FALSE(run.report.from_cache);
    EXPECT_EQ(run.statistics.programs_loaded, 0);
    EXPECT_EQ(warnings(run.log), 1) << run.log;
    const Run mended = step();
    EXPECT_TRUE(mended.report.from_cache);
    EXPECT_EQ(mended.statistics.programs_compiled, 0);
    EXPECT_EQ(warnings(mended.log), 0) << mended.log;
  }
};

TEST_F(Mishaps, ASearchOnABusyDeviceIsUsedAndNotStored) {
  const Context context{with_cache({.zero_time = std::nullopt, .search = Search::thorough})};
  state_of(context).clock = [now = Seconds{}, ticks = 0]() mutable {
    return now += ++ticks % 6 < 2 ? 3ms : 30ms;
  };
  Auto<Forward<Sgd>> layer{context, sgd};
  EXPECT_TRUE(solves(context, layer, example_of<Forward<Sgd>>(sgd)));
  EXPECT_THAT(layer.report().note, HasSubstr("the device was busy"));
  EXPECT_FALSE(layer.report().stored);
  EXPECT_EQ(context.statistics().cache_error, "");
  EXPECT_THAT(cache().list(), testing::IsEmpty());
}

TEST_F(Mishaps, EveryEntryIsCutShort) {
  expect_recovery_from([](std::string& text) { text.resize(text.size() / 2); });
}

TEST_F(Mishaps, EveryEntryHasAByteChanged) {
  expect_recovery_from([](std::string& text) { text[text.size() / 2] ^= 1; });
}

// The driver gets only what the store returns.
TEST_F(Mishaps, NoDamagedBinaryLeavesTheStore) {
  detail::Store store{folder, 1 << 20, [](const std::string&) {}};
  const std::string binary{"\177ELF\0\r\n\377 code", 13};
  store.write("programs/one", binary);
  ASSERT_EQ(store.read("programs/one"), binary);
  const fs::path file = files().at(0);
  const std::string intact = contents(file);
  for (std::size_t at = 0; at < intact.size(); ++at) {
    save(file, intact.substr(0, at));
    EXPECT_EQ(store.read("programs/one"), std::nullopt) << "cut at " << at;
    std::string changed = intact;
    changed[at] ^= 1;
    save(file, changed);
    EXPECT_EQ(store.read("programs/one"), std::nullopt) << "changed at " << at;
  }
  save(folder / "programs/two.kernpick", intact);
  EXPECT_EQ(store.read("programs/two"), std::nullopt) << "under another's name";
}

TEST_F(Mishaps, ANewerEntryCostsASearchAndIsLeftAlone) {
  EXPECT_FALSE(is_reused());
  const fs::path file = files("picks").at(0);
  const std::string name = file.lexically_relative(folder).replace_extension().generic_string();
  const std::string body = "2\nof another form";
  const std::string newer = fmt::format("kernpick {}\n{}", detail::hash(name + '\n' + body), body);
  save(file, newer);
  const Run run = step();
  EXPECT_FALSE(run.report.from_cache);
  EXPECT_THAT(run.log, HasSubstr("from a newer release"));
  EXPECT_FALSE(run.report.stored);
  EXPECT_EQ(contents(file), newer);
}

TEST_F(Mishaps, AFullCacheIsReported) {
  const Run no_room = step({.cache_limit = 10});
  EXPECT_FALSE(no_room.report.stored);
  EXPECT_THAT(no_room.report.note, testing::ContainsRegex("not stored: .*the cache's limit"));

  const Run room_for_the_pick = step({.cache_limit = 3000});
  EXPECT_TRUE(room_for_the_pick.report.stored);
  EXPECT_THAT(room_for_the_pick.statistics.cache_error, HasSubstr("programs/"));
}

TEST_F(Mishaps, AFolderThatCannotBeWrittenCostsOneWarning) {
  save(folder / "file", "mine");
  const std::string under_a_file = (folder / "file/cache").string();
  EXPECT_EQ(warnings(step({.cache = under_a_file}).log), 1);
  EXPECT_EQ(step({.cache = under_a_file, .log = false}).log, "");
  EXPECT_EQ(contents(folder / "file"), "mine");
}

}  // namespace
}  // namespace kernpick::test

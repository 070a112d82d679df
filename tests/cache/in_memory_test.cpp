// Picks that pass between contexts with no cache.
#include "cache/fixture.hpp"

namespace kernpick::test {
namespace {

const Problem problem{"forward sgd size=500 momentum=0.5"};

Context stopped(const Options& options = {}) {
  Context context{quick(options)};
  stop_clock(context);
  return context;
}

std::string exported(const Context& context) {
  tune(context, problem);
  return context.export_picks();
}

using InMemory = Cached;

TEST_F(InMemory, AnImportedPickIsUsedWithNoTrial) {
  const Context tuner = stopped();
  const std::string selected = tune(tuner, problem).selected;
  Context user = stopped();
  EXPECT_EQ(user.import_picks(tuner.export_picks()), 1U);
  Auto<Forward<Sgd>> layer{user, sgd};
  EXPECT_TRUE(solves(user, layer, example_of<Forward<Sgd>>(sgd)));
  EXPECT_EQ(layer.report().selected, selected);
  EXPECT_EQ(user.statistics().candidates_tried, 0);
  EXPECT_EQ(user.export_picks(), tuner.export_picks());
}

TEST_F(InMemory, AnImportedPickWinsOverTheCacheAndIsNotStored) {
  static_cast<void>(step());
  const std::string other =
      replaced(exported(stopped()), R"("note": "")", R"("note": "from afar")");
  Context user = stopped(with_cache());
  user.import_picks(other);
  EXPECT_EQ(tune(user, problem).note, "from afar");
  EXPECT_EQ(step().report.note, "");
}

TEST_F(InMemory, AnExportHoldsWhatCameFromTheCacheAndACacheReadsIt) {
  static_cast<void>(step());
  const std::string text = exported(stopped(with_cache()));
  cache().clear();
  EXPECT_EQ(cache().import_picks(text), 1U);
  EXPECT_TRUE(is_reused());
}

TEST_F(InMemory, PicksForOtherDevicesOrKernelsAreLeft) {
  const std::string text = exported(stopped());
  for (const std::string field : {"device", "driver", "kernels"}) {
    Context user = stopped();
    const std::string start = '"' + field + R"(": ")";
    EXPECT_EQ(user.import_picks(replaced(text, start, start + "other")), 0U) << field;
    EXPECT_FALSE(tune(user, problem).from_cache);
  }
  EXPECT_EQ(stopped({.precision = Precision::tf32}).import_picks(text), 0U);
}

TEST_F(InMemory, ANarrowerSearchDoesNotPassForAWiderOne) {
  Context user = stopped({.search = Search::thorough});
  user.import_picks(exported(stopped()));
  EXPECT_FALSE(tune(user, problem).from_cache);
}

TEST_F(InMemory, AFaultyExportIsRefused) {
  EXPECT_THAT([] { stopped().import_picks("{}"); }, IsRefused("not an export of picks"));
}

}  // namespace
}  // namespace kernpick::test

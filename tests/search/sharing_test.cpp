// Picks for sizes that were never searched.
#include "ops/operations.hpp"
#include "stored.hpp"
#include "support/clock.hpp"
#include "support/exact.hpp"

namespace kernpick::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::vector<Script> a_wins{{"a", 1ms}, {"b", 2ms}}, b_wins{{"a", 2ms}, {"b", 1ms}};

class Sharing : public Stored {
 protected:
  Report pick(const std::vector<Script>& scripts, std::int64_t image,
              const detail::Wishes& wishes = {}, std::int64_t batch = 160) {
    ran.clear();
    events.clear();
    return tuner->select(task_of(scripts, batch, "layer", image), wishes).value().report;
  }

  void race_two_sizes() {
    ASSERT_EQ(pick(a_wins, 100).basis, Basis::fastest);
    ASSERT_EQ(pick(b_wins, 140).basis, Basis::fastest);
  }

  void start_anew() { tuner.emplace(settings, *this, &store); }

  std::optional<detail::Tuner> tuner{std::in_place, settings, *this, &store};
};

TEST_F(Sharing, AfterTwoSizesANearOneTakesTheNearestPickAndIsCheckedOnASlice) {
  race_two_sizes();
  const Report report = pick(b_wins, 105);
  EXPECT_EQ(report.selected, "a");
  EXPECT_EQ(report.basis, Basis::shared);
  EXPECT_THAT(report.problem, HasSubstr("input=105"));
  EXPECT_THAT(report.note, HasSubstr("shares the pick of layer batch=160 input=100"));
  EXPECT_EQ(row_of(report, "a").outcome, Outcome::verified);
  EXPECT_THAT(events, ElementsAre("layer slice"));
  EXPECT_EQ(pick(a_wins, 250, {}, 100).selected, "b");
  EXPECT_THAT(ran, IsEmpty());
}

TEST_F(Sharing, ASizeThatIsFarFromEveryRaceIsRaced) {
  race_two_sizes();
  EXPECT_EQ(pick(a_wins, 279).basis, Basis::shared);
  EXPECT_EQ(pick(a_wins, 280).basis, Basis::fastest) << "a shared pick is no source";
  EXPECT_EQ(pick(a_wins, 50).basis, Basis::fastest);
  EXPECT_EQ(pick(a_wins, 100, {}, 320).basis, Basis::fastest);
}

TEST_F(Sharing, AChangeInTheUsableFamiliesCallsForARace) {
  race_two_sizes();
  EXPECT_EQ(pick({{"a", 2ms}, {"b", 2ms}, {"c", 1ms}}, 101).selected, "c");
}

// A family's guess at whether it is worth a trial changes where it makes little difference.
TEST_F(Sharing, AFamilyThatOnlyLeavesTheStandardListCallsForNone) {
  race_two_sizes();
  detail::Task task = task_of(a_wins, 160, "layer", 101);
  task.candidates = [list = task.candidates](const detail::Target& target) {
    std::vector<detail::Candidate> candidates = list(target);
    candidates.at(1).standard = false;
    return candidates;
  };
  EXPECT_EQ(tuner->select(task, {}).value().report.basis, Basis::shared);
}

TEST_F(Sharing, APickThatIsNotListedHereGivesWayToOneCloseBehindIt) {
  for (const std::int64_t image : {100, 140})
    ASSERT_EQ(pick({{"a/1", 100ms}, {"a/2", 105ms}, {"a/3", 150ms}}, image).selected, "a/1");
  const Report shared = pick({{"a/2", 2ms}, {"a/3", 1ms}}, 101);
  EXPECT_EQ(shared.selected, "a/2");
  EXPECT_EQ(shared.basis, Basis::shared);
  EXPECT_EQ(pick({{"a/3", 2ms}, {"a/4", 1ms}}, 102).basis, Basis::fastest);
}

TEST_F(Sharing, APickThatIsWrongHereOrBannedIsNotShared) {
  race_two_sizes();
  const Report report = pick({{"a", 1ms, Flaw::wrong}, {"b", 2ms}}, 101);
  EXPECT_EQ(report.selected, "b");
  EXPECT_EQ(row_of(report, "a").outcome, Outcome::rejected);

  detail::Quarantine{store, settings.subject_of("layer"), settings.kernels, ""}.ban("a");
  EXPECT_EQ(pick(a_wins, 99).selected, "b");
}

TEST_F(Sharing, ALaterProcessFindsASharedPickWithNoTrial) {
  race_two_sizes();
  EXPECT_TRUE(pick(a_wins, 105).stored);
  start_anew();
  EXPECT_TRUE(pick(a_wins, 105).from_cache);
  EXPECT_THAT(events, IsEmpty());
  EXPECT_EQ(pick(a_wins, 135).selected, "b");
  EXPECT_THAT(ran, IsEmpty());
}

TEST_F(Sharing, TuneAndTheOptionSearchEverySize) {
  race_two_sizes();
  ASSERT_EQ(pick(b_wins, 105).selected, "a");
  ASSERT_EQ(pick(b_wins, 106).selected, "a");
  EXPECT_EQ(pick(b_wins, 105, {.is_exact = true}).selected, "b");
  EXPECT_EQ(pick(a_wins, 105).selected, "b") << "the race's pick replaces the shared one";
  settings.search_every_size = true;
  start_anew();
  EXPECT_EQ(pick(b_wins, 106).basis, Basis::fastest);
  EXPECT_EQ(pick(b_wins, 107).basis, Basis::fastest);
}

TEST_F(Sharing, APickFromAHastySearchIsNotPassedOnToAFullOne) {
  settings.zero_time = 1s;
  pick(b_wins, 100);
  pick(b_wins, 140);
  ASSERT_EQ(pick(b_wins, 105).basis, Basis::shared);
  settings.zero_time.reset();
  start_anew();
  EXPECT_EQ(pick(b_wins, 105).selected, "b");
}

TEST_F(Sharing, WithNoSearchNothingIsShared) {
  race_two_sizes();
  settings.search = Search::none;
  EXPECT_EQ(pick(a_wins, 139).basis, Basis::best_guess);
}

TEST_F(Sharing, AnOnlyCandidateIsCheckedOnceForEachProgram) {
  const auto select = [&](const std::string& layer, const std::string& program) {
    const Script only{.name = "map", .time = 1ms, .program = program};
    return tuner->select(task_of({only, {"reference", 1s}}, 8, layer), {}).value().report;
  };
  EXPECT_EQ(select("relu", "activate").basis, Basis::fastest);
  EXPECT_THAT(select("tanh", "activate").note, HasSubstr("the only candidate"));
  EXPECT_EQ(select("sgd", "optimizer").basis, Basis::fastest);
  EXPECT_THAT(events, ElementsAre("relu", "sgd"));
}

TEST(PickKeys, LeaveOutWhatCannotChangeThePick) {
  const auto key = [](const std::string& text) {
    return detail::parse_task("forward " + text).key;
  };
  const auto same_layer = [&](const std::string& one, const std::string& other) {
    return key(one).layer == key(other).layer;
  };
  EXPECT_TRUE(same_layer("layer_norm batch=2 size=8", "layer_norm batch=9 size=8 epsilon=0.1"));
  EXPECT_FALSE(same_layer("layer_norm batch=2 size=8", "layer_norm batch=2 size=9"));
  EXPECT_TRUE(same_layer("dropout batch=2 size=8 probability=0.1", "dropout batch=2 size=9"));
  EXPECT_FALSE(same_layer("sgd size=8", "sgd size=8 momentum=0.9"));
  EXPECT_FALSE(
      same_layer("matmul batch=2 m=3 n=4 k=5", "matmul batch=2 m=3 n=4 k=5 a_strides.batch=0"));
  const std::string pool = "avg_pool2d batch=2 channels=3 ";
  EXPECT_TRUE(same_layer(pool + "input=7 window=7", pool + "input=8 window=8"));
  EXPECT_FALSE(same_layer(pool + "input=8 window=2", pool + "input=8 window=4"));
  EXPECT_THAT(key("conv2d batch=2 in_channels=3 out_channels=4 input=5x6 filter=1").sizes,
              ElementsAre(2, 5, 6));
  EXPECT_THAT(key("softmax batch=2 rows=3 size=4").sizes, ElementsAre(2, 3, 4));
}

TEST(SharedPicks, AreRightOnTheDeviceAndTravelInAnExport) {
  const Context context{quick()};
  stop_clock(context);
  Conv2d conv{.batch = 4, .in_channels = 6, .out_channels = 8, .filter = 3, .padding = 1};
  for (const std::int64_t image : {10, 14, 11}) {
    conv.input = image;
    Auto<Forward<Conv2d>> layer{context, conv};
    EXPECT_TRUE(solves(context, layer, example_of<Forward<Conv2d>>(conv)));
    EXPECT_EQ(layer.report().basis, image == 11 ? Basis::shared : Basis::zero_time);
  }
  Context other{quick()};
  EXPECT_EQ(other.import_picks(context.export_picks()), 3U);
  Auto<Forward<Conv2d>> layer{other, conv};
  layer.prepare();
  EXPECT_TRUE(layer.report().from_cache);
  EXPECT_EQ(tune(context, Problem::of<Forward<Conv2d>>(conv)).basis, Basis::zero_time);
}

TEST(SharedPicks, ServeAnotherEpsilonWithNoTrial) {
  const Context context{quick()};
  tune(context, Problem{"forward layer_norm batch=3 size=8"});
  const auto tried = context.statistics().candidates_tried;
  const Problem other{"forward layer_norm batch=3 size=8 epsilon=0.5"};
  EXPECT_EQ(tune(context, other).problem, other.text());
  EXPECT_EQ(context.statistics().candidates_tried, tried);
}

TEST(ACallWithNoLayer, TellsApartWhatTheProblemsTextDoes) {
  const auto packed = [](const auto& op) { return op.signature().packed(&op); };
  const Pointwise copy{.a = {{2, 1}}};
  EXPECT_EQ(packed(copy), packed(Pointwise{copy}));
  for (const Pointwise& other : {Pointwise{.a = {{2}, {1}}},
                                 {.b = {{2, 1}}},
                                 {.a = {.sizes = {2, 1}, .type = DataType::float16}},
                                 {.function = Pointwise::Function::negate, .a = {{2, 1}}}})
    EXPECT_NE(packed(copy), packed(other)) << other;
  EXPECT_NE(packed(Activate{1, 1, {Activation::Kind::elu, 1}}),
            packed(Activate{1, 1, {Activation::Kind::elu, 2}}));
}

TEST(ACallWithNoLayer, IsRightAtEverySizeAndSearchesOnce) {
  std::weak_ptr<detail::ContextState> state;
  {
    const Context context{quick()};
    state = detail::Access::state(context);
    const auto most = static_cast<std::int64_t>(2 * detail::KeptLayers::capacity + 2);
    const Buffer ones{context, std::vector<float>(most, 1)},
        sums{context, std::vector<float>(most)};
    for (std::int64_t size = 1; size <= most; ++size) {
      for (const std::int64_t each : {size, std::int64_t{1}})
        run<Forward<Add>>(context, {1, each},
                          {.a = ones, .b = ones, .output = sums, .accumulate = true});
    }
    EXPECT_EQ(sums.read().front(), 4 * most);
    EXPECT_EQ(sums.read().back(), 2);
    EXPECT_EQ(context.statistics().candidates_tried, 1);
    EXPECT_THAT([&] { run<Forward<Add>>(context, {1, -1}, {}); }, IsRefused("size is -1"));
  }
  EXPECT_TRUE(state.expired());
}

}  // namespace
}  // namespace kernpick::test

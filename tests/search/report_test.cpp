#include "support/clock.hpp"

namespace kernpick::test {
namespace {

using testing::PrintToString;

Report sample() {
  return {.problem = "forward dense",
          .device = "Abacus",
          .candidates = {{"a", Outcome::declined, "too wide"},
                         {"b", Outcome::failed, "syntax error"},
                         {"c", Outcome::rejected, "wrote nothing"},
                         {"d/4", Outcome::timed, "", 2ms, 200us, 7, 1500ms},
                         {"e", Outcome::not_tried, "the time budget ran out"}},
          .selected = "d/4",
          .basis = Basis::fastest,
          .flops = 8e9,
          .bytes = 1e8};
}

std::string log_of(const Options& options) {
  const Context context{options};
  stop_clock(context);
  testing::internal::CaptureStderr();
  tune(context, Problem{"forward sgd size=64"});
  return testing::internal::GetCapturedStderr();
}

TEST(Report, HasALineForEachCandidateAndThenTheSelection) {
  EXPECT_EQ(PrintToString(sample()),
            "forward dense on Abacus\n"
            "  a    cannot be used: too wide\n"
            "  b    failed: syntax error\n"
            "  c    rejected: wrote nothing\n"
            "  d/4    2.00 ms  (built in 1.50 s)\n"
            "  e    not tried: the time budget ran out\n"
            "  selected d/4: fastest\n"
            "  4000.0 GFLOP/s, 50.0 GB/s, spread 10% over 7 samples\n");
}

TEST(Report, GivesThePicksRates) {
  Report report = sample();
  EXPECT_DOUBLE_EQ(report.flops_per_second(), 4e12);
  EXPECT_DOUBLE_EQ(report.bytes_per_second(), 5e10);
  report.selected.clear();
  EXPECT_EQ(report.flops_per_second(), 0);
}

TEST(Report, NamesTheLimitThatBinds) {
  Report report = sample();
  EXPECT_EQ(report.bound(), Bound::unknown);
  report.limits = {.flops_per_second = 1e12, .memory_bytes_per_second = 1e11};
  EXPECT_EQ(report.bound(), Bound::arithmetic);
  report.limits = {.flops_per_second = 1e12, .memory_bytes_per_second = 1e9};
  EXPECT_EQ(report.bound(), Bound::memory);
  report.limits = {.flops_per_second = 1e12, .memory_bytes_per_second = 1e9, .launch_time = 1s};
  EXPECT_EQ(report.bound(), Bound::launch);
  EXPECT_THAT(PrintToString(report), HasSubstr("bound by launch"));
}

TEST(Report, CountsWorkByTheDefinition) {
  const Report report = Auto<Forward<Dense>>{Context{quick()}, {2, 3, 5, true}}.report();
  EXPECT_EQ(report.flops, 2 * 2 * 3 * 5);
  EXPECT_EQ(report.bytes, 4 * (2 * 3 + 3 * 5 + 5 + 2 * 5));
}

TEST(Log, IsSilentByDefault) {
  const Variable log{"KERNPICK_LOG", ""};
  EXPECT_EQ(log_of({.cache = "off"}), "");
}

TEST(Log, ShowsTheSelectionAndWhy) {
  EXPECT_THAT(log_of(quick({.log = true})),
              testing::AllOf(HasSubstr("kernpick: forward sgd size=64 on "),
                             testing::ContainsRegex("selected \\S+: zero time")));
  EXPECT_THAT(log_of(quick({.log = true, .zero_time = std::nullopt})),
              testing::ContainsRegex("selected \\S+: fastest"));
}

TEST(Log, TheOptionWinsOverTheEnvironment) {
  const Variable log{"KERNPICK_LOG", "1"};
  EXPECT_THAT(log_of({.cache = "off"}), HasSubstr("selected"));
  EXPECT_EQ(log_of({.cache = "off", .log = false}), "");
}

}  // namespace
}  // namespace kernpick::test

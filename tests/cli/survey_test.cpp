// `kernpick report`, with scripted children and an injected clock.
#include "cli/survey.hpp"

#include <gmock/gmock.h>

#include <set>

#include "cli/html.hpp"
#include "cli/json.hpp"
#include "drivers/described.hpp"
#include "ops/operations.hpp"

namespace kernpick::cli {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Each problem takes ten seconds, and has a candidate in the families `good` and `bad`.
class Surveys : public testing::Test {
 protected:
  ShiftResult run_shift(const Shift& shift) {
    ShiftResult done{.device = MeasuredDevice{{.name = "card"}, Limits{1e9, 1e9}}};
    const Seconds end = now + shift.time;
    for (const std::string& problem : shift.problems) {
      now += Seconds{10};
      if (problem == fatal_problem && std::ranges::count(shift.disabled_families, "bad") == 0) {
        done.candidate = fatal_candidate;
        done.crash = "signal 11 <script>";
        break;
      }
      const Outcome outcome = shift.is_timed ? Outcome::timed : Outcome::verified;
      done.results.push_back({.report = {.problem = problem,
                                         .candidates = {{"good/1", outcome, "", Seconds{1e-3}}},
                                         .selected = "good/1",
                                         .flops = 5e5,
                                         .bytes = 1e5}});
      if (now >= end) break;
    }
    return done;
  }

  Survey run(int problems, double budget, int essential = 1) {
    std::vector<Job> jobs;
    for (int size = 1; size <= problems; ++size)
      jobs.push_back({"step", Problem{"forward sgd size=" + std::to_string(size)}});
    return survey({.always_verified = {jobs.begin(), jobs.begin() + essential},
                   .to_verify = {jobs.begin() + essential, jobs.end()},
                   .to_time = [&](const MeasuredDevice&) { return jobs; },
                   .budget = Seconds{budget},
                   .run_shift = [this](const Shift& shift) { return run_shift(shift); },
                   .clock = [this] { return now; },
                   .on_news = [this](const Survey&) { ++pages; }});
  }

  Seconds now{};
  int pages = 0;
  std::string fatal_problem, fatal_candidate;
};

TEST_F(Surveys, StopAtTheBudgetWithSomeOfBothKinds) {
  const Survey done = run(100, 300);
  EXPECT_EQ(done.verified.size(), 18U);
  EXPECT_EQ(done.timed.size(), 12U);
  EXPECT_EQ(pages, 11);
  EXPECT_THAT(to_html(done), AllOf(HasSubstr("Not reached: 82 to verify and 88 to time"),
                                   HasSubstr("18 right"), HasSubstr("<td>50%</td><td>10%</td>")));
}

TEST_F(Surveys, VerifyEveryFamilyWhateverTheBudget) {
  const Survey done = run(10, 0, 7);
  EXPECT_EQ(done.verified.size(), 7U);
  EXPECT_EQ(done.left_unverified, 3U);
  EXPECT_EQ(done.left_untimed, 10U);
}

TEST_F(Surveys, NameACandidateThatCrashesAndGoOnWithoutItsFamily) {
  fatal_problem = "forward sgd size=2";
  fatal_candidate = "bad/64x64";
  const Survey done = run(3, 300);
  EXPECT_THAT(faults_of(done),
              ElementsAre(HasSubstr("bad/64x64 crashed on forward sgd size=2: signal 11")));
  EXPECT_EQ(done.verified.size(), 3U);
  EXPECT_EQ(done.timed.size(), 3U);
  EXPECT_THAT(to_html(done), AllOf(HasSubstr("1 crashed"), HasSubstr("Switched off: bad."),
                                   Not(HasSubstr("<script>"))));
}

TEST_F(Surveys, SkipAProblemThatCrashesBeforeAnyCandidate) {
  fatal_problem = "forward sgd size=2";
  const Survey done = run(3, 300);
  EXPECT_THAT(faults_of(done),
              testing::Each(HasSubstr("The process crashed on forward sgd size=2")));
  ASSERT_EQ(done.verified.size(), 2U);
  EXPECT_EQ(done.verified[1].report.problem, "forward sgd size=3");
}

TEST(Survey, ReadsARunBackFromItsDocument) {
  const Report report{.problem = "forward sgd size=2",
                      .candidates = {{"map/1", Outcome::timed, "", Seconds{0.5}},
                                     {"map/2", Outcome::rejected, "off by 3"}},
                      .selected = "map/1",
                      .basis = Basis::fastest,
                      .flops = 4,
                      .bytes = 8};
  const cli::Run run{.device = {{.name = "card", .driver = "7"}, Limits{1, 2, 3, 4, Seconds{5}}},
                     .results = {{.report = report, .error = "no"}}};
  EXPECT_EQ(to_json(run_from_json(to_json(run))), to_json(run));
  EXPECT_THAT(faults_of({.verified = run.results}),
              ElementsAre("map/2 is wrong on forward sgd size=2: off by 3"));
}

std::set<std::string> standard_families(const std::vector<Job>& jobs,
                                        const detail::Target& target) {
  std::set<std::string> families;
  for (const Job& job : jobs) {
    for (const detail::Candidate& candidate :
         detail::parse_task(job.problem.text()).candidates(target)) {
      if (candidate.standard && candidate.is_usable()) families.emplace(candidate.identity.family);
    }
  }
  return families;
}

TEST(Survey, VerifiesEveryFamilyThatADeviceWouldUse) {
  const std::vector<Job> verified = jobs_for_every_family(), timed = in_each_type(suites_for(1e15));
  std::set<std::string> on_any_device;
  std::map<std::string, detail::Target> devices = test::described_gpus;
  devices["cpu"] = devices.at("small");
  devices["cpu"].device.is_cpu = true;
  devices["cpu"].device.vector_width = 8;
  for (const auto& [name, target] : devices) {
    const std::set<std::string> families = standard_families(verified, target);
    EXPECT_THAT(families, testing::IsSupersetOf(standard_families(timed, target))) << name;
    on_any_device.insert(families.begin(), families.end());
  }
  for (const std::string_view family : detail::family_names())
    EXPECT_TRUE(on_any_device.contains(std::string{family})) << family;
}

TEST(Survey, ShrinksTheSuitesForASlowDevice) {
  const std::vector<Job> whole = suites_for(1e15), shrunk = suites_for(1e11);
  ASSERT_EQ(whole.size(), shrunk.size());
  EXPECT_THAT(whole[0].problem.text(), HasSubstr("m=8192"));
  for (const Job& job : shrunk)
    EXPECT_LE(detail::parse_task(job.problem.text()).flops, 5e9) << job.problem.text();
}

}  // namespace
}  // namespace kernpick::cli

#include "cli/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <stdexcept>

#include "cli/shapes.hpp"
#include "cli/suites.hpp"

namespace kernpick::cli {
namespace {

std::string family_of(const std::string& candidate) {
  return candidate.substr(0, candidate.find('/'));
}

class Surveyor {
 public:
  explicit Surveyor(const SurveyPlan& plan) : plan_(plan) {}

  Survey run() {
    // Verifying comes first, since timing would meet the same crashes with less to say of them.
    constexpr double share_of_verifying = 0.6;
    work_through(plan_.always_verified, false, Seconds::max(), survey_.verified,
                 survey_.left_unverified);
    work_through(plan_.to_verify, false, share_of_verifying * plan_.budget, survey_.verified,
                 survey_.left_unverified);
    work_through(plan_.to_time(survey_.device), true, plan_.budget, survey_.timed,
                 survey_.left_untimed);
    return survey_;
  }

 private:
  void work_through(std::span<const Job> jobs, bool is_timed, Seconds deadline,
                    std::vector<Result>& results, std::size_t& left) {
    // Short, so that a hang is noticed with time to spare.
    constexpr Seconds longest_shift{30};
    left = jobs.size();
    while (!jobs.empty() && survey_.total_time < deadline) {
      Shift shift{is_timed,
                  {},
                  survey_.disabled_families,
                  std::min(longest_shift, deadline - survey_.total_time)};
      for (const Job& job : jobs) shift.problems.push_back(job.problem.text());
      ShiftResult done = plan_.run_shift(shift);
      if (!done.device) throw std::runtime_error{done.crash};
      survey_.device = *done.device;
      for (Result& result : done.results) {
        result.name = jobs.front().name;
        result.report.limits = survey_.device.limits;
        results.push_back(std::move(result));
        jobs = jobs.subspan(1);
      }
      if (!done.crash.empty() && !recovers(done, jobs) && !jobs.empty()) jobs = jobs.subspan(1);
      left = jobs.size();
      survey_.total_time = plan_.clock() - start_;
      plan_.on_news(survey_);
    }
  }

  // Whether the problem is worth another try, without the family that crashed.
  bool recovers(const ShiftResult& done, std::span<const Job> jobs) {
    survey_.crashes.push_back(
        {jobs.empty() ? "" : jobs.front().problem.text(), done.candidate, done.crash});
    const std::string family = family_of(done.candidate);
    std::vector<std::string>& disabled = survey_.disabled_families;
    if (family.empty() || family == "reference" || std::ranges::count(disabled, family) > 0)
      return false;
    disabled.push_back(family);
    return true;
  }

  const SurveyPlan& plan_;
  Seconds start_ = plan_.clock();
  Survey survey_{.disabled_families = plan_.disabled_families};
};

double flops_of(const Conv2d& op) {
  const auto floats = [](std::size_t bytes) { return static_cast<double>(bytes) / sizeof(float); };
  return 2 * floats(op.output_bytes()) * floats(op.weights_bytes()) /
         static_cast<double>(op.out_channels);
}

double flops_of(const MatMul& op) { return 2 * static_cast<double>(op.batch * op.m * op.n * op.k); }

// The rows of a single product are its batch.
std::int64_t& batch_of(Conv2d& op) { return op.batch; }
std::int64_t& batch_of(MatMul& op) { return op.batch > 1 ? op.batch : op.m; }

}  // namespace

Survey survey(const SurveyPlan& plan) { return Surveyor{plan}.run(); }

std::vector<FamilyRecord> families_of(const Survey& survey) {
  std::map<std::string, FamilyRecord> records;
  for (const Result& result : survey.verified) {
    for (const CandidateReport& candidate : result.report.candidates) {
      FamilyRecord& record = records[family_of(candidate.name)];
      record.right += candidate.outcome == Outcome::verified;
      record.wrong += candidate.outcome == Outcome::rejected;
      record.failed += candidate.outcome == Outcome::failed;
      if (candidate.outcome == Outcome::declined && record.declined.empty())
        record.declined = candidate.reason;
    }
  }
  for (const Crash& crash : survey.crashes) {
    if (!crash.candidate.empty()) ++records[family_of(crash.candidate)].crashed;
  }
  std::vector<FamilyRecord> families;
  for (auto& [name, record] : records) {
    record.name = name;
    families.push_back(record);
  }
  return families;
}

std::vector<std::string> faults_of(const Survey& survey) {
  std::vector<std::string> faults;
  faults.reserve(survey.crashes.size());
  for (const auto& [problem, candidate, how] : survey.crashes) {
    faults.push_back(fmt::format("{} crashed on {}: {}",
                                 candidate.empty() ? "The process" : candidate,
                                 problem.empty() ? "its way out" : problem, how));
  }
  for (const std::vector<Result>* results : {&survey.verified, &survey.timed}) {
    for (const Result& result : *results) {
      const std::size_t before = faults.size();
      for (const CandidateReport& candidate : result.report.candidates) {
        if (candidate.outcome != Outcome::rejected && candidate.outcome != Outcome::failed)
          continue;
        faults.push_back(fmt::format("{} {} on {}: {}", candidate.name,
                                     candidate.outcome == Outcome::failed ? "failed" : "is wrong",
                                     result.report.problem, candidate.reason));
      }
      if (faults.size() == before && !result.error.empty())
        faults.push_back(fmt::format("{} failed: {}", result.report.problem, result.error));
    }
  }
  return faults;
}

std::vector<Job> in_each_type(const std::vector<Job>& jobs) {
  const std::vector<Job> bfloat16 = with_fields(jobs, {"type=bfloat16", "layout=nhwc"});
  const std::vector<Job> float16 = with_fields(jobs, {"type=float16", "layout=nhwc"});
  std::vector<Job> all;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const Job& job : {jobs[i], bfloat16[i], float16[i]}) {
      if (seen.insert(job.problem.text()).second) all.push_back(job);
    }
  }
  return all;
}

std::vector<Job> jobs_for_every_family() { return read_jobs({"suites/families.csv"}); }

std::vector<Job> suites_for(double flops_per_second) {
  constexpr double longest_call = 0.05;
  std::vector<Job> jobs;
  for (const char* suite : {"suites/transformer.csv", "suites/conv.csv", "suites/gemm.csv"}) {
    for (Shape shape : read_shapes(find_file(suite))) {
      const auto shrink = [&](auto& op) {
        while (flops_of(op) > longest_call * flops_per_second && batch_of(op) > 1)
          batch_of(op) /= 2;
      };
      std::visit(shrink, shape.op);
      for (const Job& job : jobs_of(shape)) jobs.push_back(job);
    }
  }
  return jobs;
}

}  // namespace kernpick::cli

// The commands that work through a list of problems: tune, bench and verify.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <iterator>
#include <ostream>

#include <kernpick/error.hpp>
#include <kernpick/problem.hpp>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/html.hpp"
#include "cli/jobs.hpp"
#include "cli/json.hpp"
#include "cli/progress.hpp"
#include "cli/text.hpp"

namespace kernpick::cli {
namespace {

// What sets one of the three commands apart.
struct Task {
  Report (*work)(const Context&, const Problem&);
  std::string (*fault)(const Report&);  // empty if there is none
  std::string (*text)(const Result&);
  bool is_timed = true;
};

class Runner {
 public:
  Runner(const Request& request, std::vector<Job> jobs, std::ostream& out)
      : out_(out),
        json_(request.json),
        jobs_(std::move(jobs)),
        context_(with_progress(request.options)) {
    run_.device.info = context_.info();
    run_.precision = request.options.precision;
  }
  Runner(const Runner&) = delete;  // the context's callback points here
  Runner& operator=(const Runner&) = delete;

  [[nodiscard]] const Run& run() const { return run_; }

  // Prints each result as it comes, so that a driver that crashes takes none with it.
  void work_through(const Task& task) {
    print(device_line(run_.device.info) + "\n\n");
    std::vector<Problem> problems;
    std::ranges::transform(jobs_, std::back_inserter(problems), &Job::problem);
    expect(context_, problems);
    for (const Job& job : jobs_) {
      run_.results.push_back(attempt(task.work, task.fault, context_, job));
      clear_progress();
      print(task.text(run_.results.back()));
    }
    run_.total_time = Clock::now() - start_;
    run_.statistics = context_.statistics();
    if (task.is_timed) run_.steps = steps_of(run_.results);
    print(summary_text(run_));
  }

  // The results are worth having without the limits, so a failure here is only a warning.
  void measure_limits() {
    show_progress("measuring the device's limits");
    try {
      run_.device.limits = context_.limits();
    } catch (const std::exception& error) {
      run_.device.error = error.what();
    }
    clear_progress();
    if (!run_.device.limits) warn("cannot measure the device's limits: " + run_.device.error);
    for (Result& result : run_.results) result.report.limits = run_.device.limits;
    run_.statistics.cache_error = context_.statistics().cache_error;
  }

  void print(const std::string& text) const {
    if (!json_) out_ << text << std::flush;
  }

  [[nodiscard]] bool finish() const {
    if (json_) out_ << to_json(run_);
    return std::ranges::all_of(run_.results, &std::string::empty, &Result::error);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Options with_progress(Options options) const {
    options.on_progress = [this](const Progress& progress) {
      if (progress.index == progress.count) return clear_progress();
      show_progress(fmt::format("problem {} of {}, candidate {} of {}: {}", run_.results.size() + 1,
                                jobs_.size(), progress.index + 1, progress.count,
                                progress.candidate));
    };
    return options;
  }

  Clock::time_point start_ = Clock::now();
  std::ostream& out_;
  bool json_;
  std::vector<Job> jobs_;
  Run run_;
  Context context_;
};

// A page that cannot be saved must not cost the results, which are printed all the same.
bool save_page(const std::filesystem::path& file, const Run& run) {
  try {
    write_file(file, to_html(run));
    return true;
  } catch (const std::exception& error) {
    warn(error.what());
    return false;
  }
}

}  // namespace

std::vector<Job> jobs_of(const Request& request) {
  return with_fields(
      request.problems.empty() ? quick_set() : read_jobs(request.problems, request.batch_divisor),
      request.fields);
}

void check_page(const std::filesystem::path& file) {
  if (file.extension() == ".csv")  // as in `--html a.csv b.csv`
    throw Error{ErrorCode::bad_input, "expected a name for the page, found " + file.string()};
  check_writable(file);
}

bool tune_command(const Request& request, std::ostream& out) {
  Runner runner{request, jobs_of(request), out};
  runner.work_through({.work = tune, .fault = selection_fault, .text = pick_text});
  // Last, to stay out of the total time. Once they are cached, every report names its bound.
  runner.measure_limits();
  runner.print(not_stored_text(runner.run()));
  const std::string& cache_error = runner.run().statistics.cache_error;
  if (!cache_error.empty()) warn("the cache is incomplete: " + cache_error);
  return runner.finish() && cache_error.empty();
}

bool bench_command(const Request& request, std::ostream& out) {
  std::vector<Job> jobs = jobs_of(request);
  if (request.file) check_page(*request.file);

  Runner runner{request, std::move(jobs), out};
  runner.measure_limits();
  runner.work_through({.work = bench, .fault = selection_fault, .text = candidates_text});
  const bool saved = !request.file || save_page(*request.file, runner.run());
  return runner.finish() && saved;
}

bool verify_command(const Request& request, std::ostream& out) {
  Runner runner{request, jobs_of(request), out};
  runner.work_through(
      {.work = verify, .fault = verification_fault, .text = verdict_text, .is_timed = false});
  return runner.finish();
}

}  // namespace kernpick::cli

// kernpick_startup: one process's share of what bench/startup measures, printed as JSON.
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdio>
#include <functional>
#include <iostream>
#include <memory>
#include <tuple>

#include "bench/workload.hpp"

namespace kernpick::benchmarks {
namespace {

using Clock = std::chrono::steady_clock;
using nlohmann::json;

// Makes every layer, and then gets each ready to run, as a program does when it starts.
json prepare_all(const Context& context, const std::vector<Workload>& workloads) {
  using Prepare = std::function<Report()>;
  std::vector<Prepare> layers;
  layers.reserve(workloads.size());
  for (const Workload& workload : workloads) {
    layers.push_back(visit_interface(
        workload, {},
        [&]<class Interface>(std::type_identity<Interface>, const auto& op, auto) -> Prepare {
          return [layer = std::make_shared<Auto<Interface>>(context, op)] {
            layer->prepare();
            return layer->report();
          };
        }));
  }
  json picks = json::array();
  for (const Workload& workload : workloads) {
    const Report report = layers[picks.size()]();
    picks.push_back({{"name", workload.name},
                     {"problem", report.problem},
                     {"candidate", report.selected},
                     {"by_zero_time", report.basis == Basis::zero_time}});
  }
  context.finish();
  return picks;
}

json start_up(std::vector<Workload> workloads, const Options& options) {
  const auto start = Clock::now();
  const Context context{options};
  const Seconds context_time = Clock::now() - start;
  if (context.info().is_cpu) shrink_batches(workloads);
  const json picks = prepare_all(context, workloads);
  const Seconds ready_time = Clock::now() - start;

  const Statistics statistics = context.statistics();
  return {{"device", context.info().name},
          {"context_seconds", context_time.count()},
          {"ready_seconds", ready_time.count()},
          {"programs_compiled", statistics.programs_compiled},
          {"programs_loaded", statistics.programs_loaded},
          {"candidates_tried", statistics.candidates_tried},
          {"picks", picks}};
}

// For each workload, the seconds that each right candidate takes: at length for the standard list,
// and as the search times them for the thorough one, which has thousands.
json time_candidates(std::vector<Workload> workloads, const Options& options) {
  const Context context{options};
  if (context.info().is_cpu) shrink_batches(workloads);
  json all = json::array();
  for (const Workload& workload : workloads) {
    const Report report =
        (options.search == Search::thorough ? tune : bench)(context, workload.problem());
    json times = json::object();
    for (const CandidateReport& candidate : report.candidates) {
      if (candidate.outcome == Outcome::timed) times[candidate.name] = candidate.time.count();
    }
    all.push_back(times);
  }
  return all;
}

// For each workload, the seconds that listing and planning its candidates takes.
json time_planning(const std::vector<Workload>& workloads, const Options& options) {
  const Context context{options};
  json all = json::object();
  for (const Workload& workload : workloads) {
    const Problem problem = workload.problem();
    std::ignore = candidates(context, problem);  // the first listing may build a probe
    const auto start = Clock::now();
    std::ignore = candidates(context, problem);
    all[workload.name] = Seconds{Clock::now() - start}.count();
  }
  return all;
}

}  // namespace
}  // namespace kernpick::benchmarks

int main(int argc, char** argv) try {
  namespace kp = kernpick;
  std::vector<std::filesystem::path> suites;
  std::string filter, type = "float32", layout = "nchw";
  kp::Options options{.background = false, .search_every_size = true};
  bool of_candidates = false, of_planning = false;

  CLI::App app{"Times one start-up. bench/startup runs this, and sets up the caches for it."};
  app.add_option("suites", suites, "CSV files of shapes")->required();
  app.add_option("--filter", filter, "A regular expression to find in shape/direction");
  app.add_option_function<double>(
      "--zero-time", [&](double seconds) { options.zero_time = kp::Seconds{seconds}; }, "Seconds");
  app.add_option("--type", type)->check(CLI::IsMember(kp::benchmarks::types));
  app.add_option("--layout", layout)->check(CLI::IsMember(kp::benchmarks::layouts));
  app.add_flag_callback("--no-zero-time", [&] { options.zero_time.reset(); });
  app.add_flag_callback("--thorough", [&] { options.search = kp::Search::thorough; });
  app.add_flag("--candidates", of_candidates, "Time every candidate instead");
  app.add_flag("--planning", of_planning, "Time the listing of candidates instead");
  CLI11_PARSE(app, argc, argv);

  const auto measure = of_candidates ? kp::benchmarks::time_candidates : kp::benchmarks::start_up;
  auto workloads = kp::benchmarks::read_workloads(suites, filter);
  set_storage(workloads, kp::benchmarks::types.at(type), kp::benchmarks::layouts.at(layout));
  std::cout << (of_planning ? kp::benchmarks::time_planning(workloads, options)
                            : measure(workloads, options))
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernpick_startup: %s\n", error.what());
  return 1;
}

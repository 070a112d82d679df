#include "bench/race.hpp"

#include <benchmark/benchmark.h>

#include <chrono>
#include <ctime>
#include <exception>
#include <thread>
#include <utility>

namespace kernpick::benchmarks {
namespace {

constexpr int repetitions = 5;

// OpenMP's and OpenBLAS's threads spin for a while after a call. That makes their own next call
// faster, so it stays on, but it takes cores from whoever comes next.
void wait_for_threads_to_sleep() {
  constexpr std::chrono::milliseconds nap{20};
  constexpr std::clock_t nearly_idle = CLOCKS_PER_SEC / 1000;
  for (int naps = 0; naps < 50; ++naps) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(nap);
    if (std::clock() - before < nearly_idle) return;
  }
}

// Google Benchmark enters a benchmark many times over. This keeps the present one's call ready
// between entries, and no other's memory.
class Track {
 public:
  explicit Track(Tensors& tensors) : tensors_(tensors) {}

  void measure(benchmark::State& state, const Workload& workload, const Contender& contender) {
    try {
      if (present_ != std::pair{&workload, &contender}) warm_up(workload, contender);
      if (error_.empty()) time_burst(state, workload);
    } catch (const std::exception& error) {
      error_ = error.what();
      all_ran_ = false;
    }
    if (!error_.empty()) state.SkipWithError(error_.c_str());
  }

  [[nodiscard]] bool all_ran() const { return all_ran_; }

 private:
  void warm_up(const Workload& workload, const Contender& contender) {
    present_ = {&workload, &contender};
    error_.clear();
    call_ = {};
    if (tensors_.context.info().is_cpu) wait_for_threads_to_sleep();
    call_ = contender.prepare(workload, tensors_);
    result_error_ = contender.is_peer ? checked_error(call_, workload, tensors_) : 0;
    call_.run();
    tensors_.context.finish();
  }

  void time_burst(benchmark::State& state, const Workload& workload) const {
    while (state.KeepRunningBatch(state.max_iterations)) {
      for (benchmark::IterationCount i = 0; i < state.max_iterations; ++i) call_.run();
      tensors_.context.finish();
    }
    const auto [first, second, result] = workload.elements();
    state.counters["tensor_bytes"] =
        static_cast<double>((first + second + result) * element_bytes(workload.type()));
    state.counters["scratch_bytes"] = static_cast<double>(call_.scratch_bytes);
    state.counters["error"] = result_error_;
    state.SetLabel(workload.problem().text() + "; " + call_.kernel);
  }

  Tensors& tensors_;
  std::pair<const Workload*, const Contender*> present_;
  Call call_;
  double result_error_ = 0;
  std::string error_;
  bool all_ran_ = true;
};

}  // namespace

bool race(const Context& context, std::span<const Workload> workloads,
          std::span<const Contender> contenders, Seconds duration) {
  Tensors tensors{context, workloads};
  Track track{tensors};
  for (const Workload& workload : workloads) {
    for (const Contender& contender : contenders) {
      if (!contender.accepts(workload, context.info())) continue;
      benchmark::RegisterBenchmark(
          (workload.name + "/" + contender.name).c_str(),
          [&](benchmark::State& state) { track.measure(state, workload, contender); })
          ->UseRealTime()
          ->MinTime(duration.count() / repetitions)
          ->Repetitions(repetitions)
          ->DisplayAggregatesOnly()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
  return track.all_ran();
}

}  // namespace kernpick::benchmarks

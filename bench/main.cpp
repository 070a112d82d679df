// kernpick_bench: times the suites through Auto and through other libraries. bench/compare runs it
// and works out the ratios.
#include <benchmark/benchmark.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <map>
#include <tuple>

#include "bench/race.hpp"

namespace kernpick::benchmarks {
namespace {

const std::map<std::string, Precision> precisions{{"float32", Precision::float32},
                                                  {"tf32", Precision::tf32}};
const std::map<std::string, Search> searches{
    {"none", Search::none}, {"standard", Search::standard}, {"thorough", Search::thorough}};

struct Flags {
  std::vector<std::filesystem::path> suites{"suites/conv.csv", "suites/gemm.csv"};
  std::string filter;
  std::vector<std::string> peers;
  std::string precision = "float32";
  std::string type = "float32";
  std::string layout = "nchw";
  std::string search = "standard";
  double seconds = 0.1;
  bool whole_batches = false;
};

void declare(CLI::App& app, Flags& flags) {
  std::vector<std::string> peer_names{"none"};
  for (const Contender& peer : peers()) peer_names.push_back(peer.name);

  app.option_defaults()->always_capture_default();
  app.add_option("suites", flags.suites, "CSV files of shapes");
  app.add_option("--filter", flags.filter, "A regular expression to find in shape/direction");
  app.add_option("--peers", flags.peers, "Separated by commas; all by default")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(peer_names));
  app.add_option("--precision", flags.precision)->check(CLI::IsMember(precisions));
  app.add_option("--type", flags.type)->check(CLI::IsMember(types));
  app.add_option("--layout", flags.layout)->check(CLI::IsMember(layouts));
  app.add_option("--search", flags.search)->check(CLI::IsMember(searches));
  app.add_option("--seconds", flags.seconds, "To measure each problem by each library")
      ->check(CLI::PositiveNumber);
  app.add_flag("--whole-batches", flags.whole_batches,
               "A CPU otherwise takes a sixteenth of a convolution's");
  app.footer("Google Benchmark's flags work too, such as --benchmark_out=FILE.");
}

std::vector<Contender> contenders_for(const Flags& flags) {
  const std::vector<std::string>& names = flags.peers;
  std::vector<Contender> contenders{kernpick_contender()};
  if (flags.type != "float32" || flags.layout != "nchw") {
    if (names.empty() || names == std::vector<std::string>{"none"}) return contenders;
    throw Error{ErrorCode::bad_input, names.front() + " is only run in float32 and NCHW"};
  }
  for (const Contender& peer : peers()) {
    if (names.empty() || std::ranges::count(names, peer.name) > 0) contenders.push_back(peer);
  }
  return contenders;
}

bool is_depthwise(const Workload& workload) {
  const auto* conv = std::get_if<Conv2d>(&workload.op);
  return conv != nullptr && conv->groups > 1 && conv->groups == conv->in_channels;
}

// All before any is timed, so that later layers' programs compile side by side.
void tune_all(const Context& context, const std::vector<Workload>& workloads) {
  std::vector<Problem> problems;
  std::ranges::transform(workloads, std::back_inserter(problems), &Workload::problem);
  expect(context, problems);
  for (const Problem& problem : problems) {
    try {
      std::ignore = tune(context, problem);
    } catch (const Error&) {
      continue;  // its benchmark meets the same error, and reports it
    }
  }
}

bool run(const Flags& flags) {
  auto workloads = read_workloads(flags.suites, flags.filter);
  set_storage(workloads, types.at(flags.type), layouts.at(flags.layout));
  const std::vector<Contender> contenders = contenders_for(flags);
  const Context context{Options{.precision = precisions.at(flags.precision),
                                .search = searches.at(flags.search),
                                .background = false,
                                .search_every_size = true}};
  const DeviceInfo& device = context.info();
  if (device.is_cpu && !flags.whole_batches) shrink_batches(workloads);
  tune_all(context, workloads);

  benchmark::AddCustomContext("device", device.name);
  benchmark::AddCustomContext("vendor", device.vendor);
  benchmark::AddCustomContext("driver", device.driver);
  benchmark::AddCustomContext("precision", flags.type == "float32" ? flags.precision : flags.type);
  benchmark::AddCustomContext("layout", flags.layout);
  benchmark::AddCustomContext("search", flags.search);
  if (std::ranges::any_of(workloads, is_depthwise)) {
    benchmark::AddCustomContext("memory_bytes_per_second",
                                std::to_string(context.limits().memory_bytes_per_second));
  }
  return race(context, workloads, contenders, Seconds{flags.seconds});
}

}  // namespace
}  // namespace kernpick::benchmarks

int main(int argc, char** argv) try {
  // Static, since Google Benchmark answers --help through a plain function.
  static CLI::App app{"Times shapes through kernpick and through other libraries."};
  kernpick::benchmarks::Flags flags;
  declare(app, flags);
  benchmark::Initialize(&argc, argv, [] { std::fputs(app.help().c_str(), stdout); });
  CLI11_PARSE(app, argc, argv);
  return run(flags) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernpick_bench: %s\n", error.what());
  return 1;
}

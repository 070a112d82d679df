#include "cli/shift.hpp"

#include <fmt/format.h>

#include <chrono>
#include <fstream>

#include <kernpick/error.hpp>
#include <kernpick/problem.hpp>

#include "cli/child.hpp"
#include "cli/files.hpp"
#include "cli/json.hpp"
#include "plan/json.hpp"

namespace kernpick::cli {
namespace {

namespace fs = std::filesystem;
using detail::Json;

// The rest of a line that a crash cut off is no JSON, and is left out.
std::vector<Json> read_journal(const fs::path& file) {
  std::vector<Json> entries;
  std::ifstream journal{file};
  for (std::string line; std::getline(journal, line) && Json::accept(line);)
    entries.push_back(Json::parse(line));
  return entries;
}

// A driver's last words often name the cause.
std::string last_line_of(const fs::path& file) {
  constexpr std::size_t longest = 500;
  std::ifstream text{file};
  std::string last;
  for (std::string line; std::getline(text, line);) {
    if (!line.empty()) last = line.substr(0, longest);
  }
  return last;
}

MeasuredDevice measured(const Context& context) {
  try {
    return {context.info(), context.limits()};
  } catch (const Error& error) {
    return {.info = context.info(), .error = error.what()};
  }
}

}  // namespace

ShiftResult run_shift(const Shift& shift, const Options& options, const fs::path& folder) {
  write_file(folder / "orders",
             detail::text_of({{"is_timed", shift.is_timed},
                              {"problems", shift.problems},
                              {"disabled_families", shift.disabled_families},
                              {"seconds", shift.time.count()},
                              {"device", options.device ? Json(*options.device) : Json{}},
                              {"search", detail::name_of(options.search)}}));
  fs::remove(folder / "journal");
  // For the problem that it begins last.
  const Seconds grace{options.search == Search::thorough ? 1200 : 120};
  const Ending ending = run_child(own_program(), {shift_command_name, folder.string()},
                                  folder / "output", folder / "errors", shift.time + grace);

  ShiftResult done;
  for (const Json& entry : read_journal(folder / "journal")) {
    done.candidate = entry.value("trying", "");
    if (entry.contains("run")) {
      Run run = run_from_json(entry["run"].get<std::string>());
      done.device = run.device;
      for (Result& result : run.results) done.results.push_back(std::move(result));
    }
  }
  if (ending.exit_code == 0) return done;
  const std::string last_words = last_line_of(folder / "errors");
  done.crash = last_words.empty() ? ending.how : fmt::format("{} ({})", last_words, ending.how);
  return done;
}

void work_shift(const fs::path& folder) {
  using Clock = std::chrono::steady_clock;
  const Json orders = Json::parse(read_file(folder / "orders", 64));
  const auto end = Clock::now() + Seconds{orders.at("seconds").get<double>()};
  std::ofstream journal{folder / "journal"};
  journal.exceptions(std::ios::failbit | std::ios::badbit);
  const auto note = [&](const char* what, const std::string& text) {
    journal << detail::text_of({{what, text}}) << '\n' << std::flush;
  };

  Options options{.cache = (folder / "cache").string(),
                  .search = detail::named<Search>(orders.at("search").get<std::string>()).value()};
  if (!orders.at("device").is_null()) options.device = orders["device"].get<std::string>();
  options.disabled_families = orders.at("disabled_families").get<std::vector<std::string>>();
  options.on_progress = [&](const Progress& progress) {
    note("trying", progress.index < progress.count ? progress.candidate : "");
  };
  const Context context{options};
  Run run{.device = measured(context)};
  note("run", to_json(run));

  std::vector<Problem> problems;
  for (const Json& text : orders.at("problems")) problems.emplace_back(text.get<std::string>());
  expect(context, problems);
  const bool is_timed = orders.at("is_timed");
  for (const Problem& problem : problems) {
    run.results = {attempt(is_timed ? tune : verify,
                           is_timed ? selection_fault : verification_fault, context,
                           {"", problem})};
    note("run", to_json(run));
    if (Clock::now() >= end) break;
  }
}

}  // namespace kernpick::cli

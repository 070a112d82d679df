#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include <kernpick/options.hpp>

#include "cli/jobs.hpp"

namespace kernpick::cli {

// What the command line asks for.
struct Request {
  Options options{};
  bool json = false;
  std::vector<std::string> problems{};
  std::int64_t batch_divisor = 1;
  std::vector<std::string> fields{};  // of --type and --layout, as in "type=float16"
  bool remeasure = false;
  std::optional<std::filesystem::path>
      file{};  // of --html, `report`, `cache export` or `cache import`
  std::optional<Seconds> report_budget{300};
};

// Those that it names, or else the built-in set.
std::vector<Job> jobs_of(const Request& request);

// Throws unless a page can be saved under that name.
void check_page(const std::filesystem::path& file);

// Each prints to `out` and returns whether all went well, or throws before it prints.
bool devices_command(const Request& request, std::ostream& out);
bool tune_command(const Request& request, std::ostream& out);
bool bench_command(const Request& request, std::ostream& out);
bool verify_command(const Request& request, std::ostream& out);
bool compare_command(const Request& request, std::ostream& out);
bool report_command(const Request& request, std::ostream& out);
bool shift_command(const Request& request, std::ostream& out);
bool cache_list_command(const Request& request, std::ostream& out);
bool cache_clear_command(const Request& request, std::ostream& out);
bool cache_export_command(const Request& request, std::ostream& out);
bool cache_import_command(const Request& request, std::ostream& out);

}  // namespace kernpick::cli

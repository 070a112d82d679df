// The command that an owner of a device runs for us.
#include <fmt/format.h>

#include <chrono>
#include <ostream>
#include <random>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/html.hpp"
#include "cli/progress.hpp"
#include "cli/shift.hpp"
#include "cli/text.hpp"

namespace kernpick::cli {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    // It will hold binaries that the driver runs, so it must be new, and ours alone.
    if (!fs::create_directory(path)) throw std::runtime_error{path.string() + " is already there"};
    fs::permissions(path, fs::perms::owner_all);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  const fs::path path =
      fs::temp_directory_path() / fmt::format("kernpick-report-{:x}", std::random_device{}());
};

}  // namespace

bool report_command(const Request& request, std::ostream& out) {
  if (!request.file) throw std::runtime_error{"expected a name for the page"};
  const fs::path& file = *request.file;
  check_page(file);
  const std::vector<Job> named = request.problems.empty() ? std::vector<Job>{} : jobs_of(request);
  const auto to_time = [&](const MeasuredDevice& device) {
    return in_each_type(
        named.empty() ? suites_for(device.limits.value_or(Limits{}).flops_per_second) : named);
  };
  const TemporaryFolder folder;
  show_progress("measuring the device's limits, and verifying");
  const Survey done = survey(
      {.always_verified = named.empty() ? jobs_for_every_family() : in_each_type(named),
       .to_verify = named.empty() ? in_each_type(quick_set()) : std::vector<Job>{},
       .to_time = to_time,
       .disabled_families = request.options.disabled_families.value_or(std::vector<std::string>{}),
       .budget = request.report_budget.value_or(Seconds::max()),
       .run_shift =
           [&](const Shift& shift) { return run_shift(shift, request.options, folder.path); },
       .clock = [] { return Seconds{std::chrono::steady_clock::now().time_since_epoch()}; },
       // A driver can take the whole machine down, so the page is always up to date.
       .on_news =
           [&](const Survey& so_far) {
             write_file(file, to_html(so_far));
             show_progress(survey_line(so_far));
           }});
  clear_progress();
  out << device_line(done.device.info) << '\n' << survey_line(done) << '\n';
  const std::vector<std::string> faults = faults_of(done);
  for (const std::string& fault : faults) out << fault << '\n';
  out << "The page is " << file.string() << '\n';
  return faults.empty();
}

bool shift_command(const Request& request, std::ostream& /*out*/) {
  work_shift(request.file.value());
  return true;
}

}  // namespace kernpick::cli

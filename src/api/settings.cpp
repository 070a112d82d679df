#include "api/settings.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "ops/operations.hpp"
#include "plan/text.hpp"
#include "runtime/blas.hpp"
#include "runtime/helper.hpp"
#include "runtime/sources.hpp"
#include "system/files.hpp"
#include "system/host.hpp"

namespace kernpick::detail {
namespace {

std::optional<Seconds> checked(const std::optional<Seconds>& time, std::string_view name) {
  if (time && (!std::isfinite(time->count()) || time->count() < 0)) {
    refuse("Options::{} is {} s, and a finite time of 0 or more is needed", name, time->count());
  }
  return time;
}

std::vector<std::string> disabled_families(const Options& options) {
  std::vector<std::string> families =
      options.disabled_families.value_or(split_list(environment("KERNPICK_DISABLE")));
  for (std::string& family : families) {
    family = lower_case(family);
    if (std::ranges::count(family_names(), family) + std::ranges::count(retired_families, family) ==
        0) {
      refuse("Options::disabled_families or KERNPICK_DISABLE names \"{}\"; the families are {}",
             family, listed(family_names()));
    }
  }
  if (!Blas::is_built_in) families.emplace_back("clblast");
  std::ranges::sort(families);
  families.erase(std::unique(families.begin(), families.end()), families.end());
  return families;
}

bool is_on(const std::optional<bool>& option, const char* variable) {
  const std::string value = lower_case(environment(variable));
  return option.value_or(!value.empty() && value != "0" && value != "off" && value != "false");
}

// On a CPU, compiling would slow the trials beside it. A quarter of a host's cores stay free to
// time a GPU's, and each helper takes some hundreds of megabytes of that GPU's memory.
std::size_t build_jobs(const Options& options, const Device& device) {
  constexpr std::size_t most = 256;
  if (options.build_jobs > most)
    refuse("Options::build_jobs is {}, and at most {} are allowed", *options.build_jobs, most);
  const Index room = std::min(allowed_cores() * 3 / 4, device.memory_bytes >> 31);
  return options.build_jobs.value_or(device.is_cpu ? 0 : std::clamp<Index>(room, 1, 12));
}

void print(const std::string& text) { std::fputs(("kernpick: " + text).c_str(), stderr); }

}  // namespace

std::string device_name(const Options& options) {
  return options.device.value_or(environment("KERNPICK_DEVICE"));
}

std::optional<std::filesystem::path> cache_folder(const Options& options) {
  const std::string named = options.cache.value_or(environment("KERNPICK_CACHE"));
  if (lower_case(named) == "off") return std::nullopt;
  std::filesystem::path folder = path_of_text(named);
  if (folder.empty()) {
    const std::filesystem::path base = user_cache_folder();
    if (!base.is_absolute()) return std::nullopt;
    folder = base / "kernpick";
  }
  std::error_code ignored;
  return std::filesystem::current_path(ignored) / folder;
}

std::string helper_program(const Options& options) {
  const std::string named = options.helper.value_or(environment("KERNPICK_HELPER"));
  if (lower_case(named) == "off") return {};
  return named.empty() ? installed_helper() : named_helper(named);
}

Settings settings_of(const Options& options, const Device& device) {
  const Index usual = std::min(device.memory_bytes / 8, Index{1} << 30);
  const Index most = std::min(device.max_buffer_bytes, max_elements * float_bytes);
  const auto scratch_limit =
      static_cast<Index>(std::min<std::size_t>(options.scratch_limit.value_or(usual), most));
  return {
      .target = {device, options.precision, scratch_limit, disabled_families(options),
                 Blas::is_built_in},
      .kernels = kernels_fingerprint(),
      .search = options.search,
      .zero_time = checked(options.zero_time, "zero_time"),
      .budget = checked(options.budget, "budget"),
      .background = is_on(options.background, "KERNPICK_BACKGROUND"),
      .search_every_size = options.search_every_size,
      .build_jobs = build_jobs(options, device),
      .clock =
          [start = std::chrono::steady_clock::now()] {
            return Seconds{std::chrono::steady_clock::now() - start};
          },
      .on_progress = options.on_progress,
      .log = is_on(options.log, "KERNPICK_LOG") ? print : nullptr,
  };
}

}  // namespace kernpick::detail

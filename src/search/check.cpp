#include "search/check.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

namespace kernpick::detail {
namespace {

constexpr double quick_flops = 2e8;
constexpr double quick_bytes = 32 << 20;

Index slice_of(const Task& task, double share) {
  const auto length = static_cast<double>(task.length());
  return std::llround(std::min(std::max(share * length, 1.0), length));
}

double quick_share(const Task& task) {
  return std::min(quick_flops / task.flops, quick_bytes / task.bytes());
}

bool has_means(const Task& task) {
  return std::ranges::any_of(task.tensors({task.batch}, Precision::float32),
                             [](const Tensor& tensor) { return tensor.values.mean != 0; });
}

}  // namespace

std::vector<Conditions> later_checks(const Task& task) {
  std::vector<Conditions> checks{{.seed = 2,
                                  .offsets = Conditions::Offsets::odd,
                                  .poisoned_output = true,
                                  .accumulate = true,
                                  .smaller_batch = true,
                                  .shorter_sizes = true}};
  if (task.arguments->has_training) {
    checks.push_back(checks.front());
    checks.back().inference = true;
  }
  // It looks for errors that grow with a sum's length, so its slice is as long as time allows.
  if (has_means(task))
    checks.push_back(
        {.seed = 3, .with_mean = true, .slice = slice_of(task, quick_flops / task.flops)});
  return checks;
}

Index quick_slice(const Task& task) { return slice_of(task, quick_share(task)); }

Index thin_slice(const Task& task) { return slice_of(task, quick_share(task) / 16); }

bool has_quick_slice(const Task& task) {
  return 16 * quick_share(task) * static_cast<double>(std::max<Index>(task.length(), 1)) >= 1;
}

std::string diagnose(const std::string& fault, const Conditions& failed, const Check& check) {
  const Conditions easiest{.seed = failed.seed, .slice = failed.slice};
  if (check(easiest))
    return failed.seed == first_check.seed ? fault
                                           : "right on its first run, but not later: " + fault;

  const auto with = [&](auto Conditions::*member) {
    Conditions conditions = easiest;
    conditions.*member = failed.*member;
    return conditions;
  };
  const std::pair<Conditions, std::string_view> suspects[] = {
      {with(&Conditions::offsets), "ignores or mishandles offsets"},
      {with(&Conditions::poisoned_output), "adds to the old output, or reads it"},
      {with(&Conditions::accumulate), "wrong with .accumulate"},
      {with(&Conditions::smaller_batch), "wrong with a smaller .batch"},
      {with(&Conditions::shorter_sizes), "wrong with shorter sizes"},
      {with(&Conditions::inference), "wrong in inference"},
      {with(&Conditions::with_mean), "wrong on values that have a mean"},
  };
  for (const auto& [conditions, cause] : suspects) {
    if (conditions == easiest) continue;
    if (const auto again = check(conditions)) return fmt::format("{}: {}", cause, *again);
  }
  return fault;
}

}  // namespace kernpick::detail

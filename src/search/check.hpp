// The conditions under which a candidate is checked, and the search for the cause when it fails.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plan/conditions.hpp"

namespace kernpick::detail {

// Every candidate passes this one on its first run, and is timed under it.
inline constexpr Conditions first_check{
    .seed = 1, .offsets = Conditions::Offsets::aligned, .poisoned_output = true};

// A candidate passes these before it is selected.
std::vector<Conditions> later_checks(const Task& task);

// A slice that the reference computes in a fraction of a second, and that needs little memory.
Index quick_slice(const Task& task);

// A far smaller one, for a candidate that has passed every check at a near size.
Index thin_slice(const Task& task);

// False if even the smallest slice is many times as large as that.
bool has_quick_slice(const Task& task);

// Runs a candidate, and returns what is wrong with its result.
using Check = std::function<std::optional<std::string>(const Conditions&)>;

// Puts the cause before a fault, by trying the failed conditions one at a time.
std::string diagnose(const std::string& fault, const Conditions& failed, const Check& check);

}  // namespace kernpick::detail

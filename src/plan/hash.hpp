#pragma once

#include <string>
#include <string_view>

namespace kernpick::detail {

inline constexpr std::size_t hash_length = 32;

// XXH128, in hexadecimal. Stored entries depend on it, so it never changes.
std::string hash(std::string_view data);

}  // namespace kernpick::detail

// Sizes for property tests.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>

#include <kernpick/size2d.hpp>

namespace kernpick::test {

inline std::int64_t any(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

inline Size2d any_size(std::int64_t least, std::int64_t most) {
  return {any(least, most), any(least, most)};
}

inline int setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoi(value) : 1;
}

// The same shapes on every run, unless the environment asks for more or others. A failure names its
// problem, so shrinking would only cost compiles.
template <class Property>
void for_seeded_shapes(int count, Property property) {
  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkTestable(
      property, rc::detail::TestMetadata{},
      rc::detail::TestParams{.seed = static_cast<std::uint64_t>(setting("KERNPICK_TEST_SEED")),
                             .maxSuccess = count * setting("KERNPICK_TEST_ROUNDS"),
                             .disableShrinking = true},
      silent);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << rc::toString(result);
}

}  // namespace kernpick::test

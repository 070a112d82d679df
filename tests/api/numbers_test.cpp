// Real numbers in problem texts, options and files, which no standard function reads everywhere.
#include <gtest/gtest.h>

#include <cmath>

#include "plan/text.hpp"

namespace kernpick::detail {
namespace {

TEST(RealNumbers, AreReadInEveryUsualForm) {
  const std::pair<const char*, float> forms[] = {
      {"3", 3},          {"-0.25", -0.25F},       {".5", 0.5F}, {"5.", 5},
      {"1e-8", 1e-8F},   {"6.4E+01", 64},         {"0e-99", 0}, {"3.4e38", 3.4e38F},
      {"inf", INFINITY}, {"-Infinity", -INFINITY}};
  for (const auto& [text, expected] : forms) {
    float value = 7;
    EXPECT_TRUE(read_number(text, value)) << text;
    EXPECT_EQ(value, expected) << text;
  }
  double value = 0;
  EXPECT_TRUE(read_number("nan", value) && std::isnan(value));
}

TEST(RealNumbers, MustBeTheWholeTextAndFit) {
  for (const char* text : {"", "-", ".", "+1", "--1", " 1", "1 ", "1,5", "1.5.2", "1e", "1-2", "e5",
                           "0x10", "1f", "infinite", "1e39", "1e-60"}) {
    float value = 7;
    EXPECT_FALSE(read_number(text, value)) << text;
    EXPECT_EQ(value, 7) << text;
  }
}

}  // namespace
}  // namespace kernpick::detail

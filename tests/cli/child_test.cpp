#include "cli/child.hpp"

#include <gmock/gmock.h>

#include <system_error>
#include <thread>

#include "folder.hpp"

namespace kernpick::cli {
namespace {

using namespace std::chrono_literals;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

#ifdef _WIN32
constexpr const char* bad_access = "exception 0xC0000005";
#else
constexpr const char* bad_access = "signal 11 (Segmentation fault)";
#endif

class Child : public InFolder {
 protected:
  Ending run(const std::vector<std::string>& arguments, std::chrono::duration<double> limit = 60s) {
    return run_child(SAMPLE_CHILD, arguments, path("output"), path("errors"), limit);
  }
};

TEST_F(Child, GivesItsExitCode) {
  EXPECT_THAT(run({"exit", "0"}), FieldsAre(false, 0, "exit code 0"));
  EXPECT_THAT(run({"exit", "3"}), FieldsAre(false, 3, "exit code 3"));
  EXPECT_TRUE(run({"exit", "-1"}).exit_code.has_value());
}

TEST_F(Child, GetsItsArgumentsAsTheyAre) {
  std::vector<std::string> arguments{"echo"};
  std::string expected;
  for (const char* argument :
       {"", "two words", "\ttab", "\"", "say \"it\"", R"(a\"b\\"c)", R"(C:\a folder\)", "*",
        "$HOME;%PATH%|^&>x", "Größe 大小 🙂"}) {
    arguments.emplace_back(argument);
    expected += '[' + arguments.back() + ']';
  }
  EXPECT_EQ(run(arguments).exit_code, 0);
  EXPECT_EQ(load("output"), expected);
}

TEST_F(Child, ReplacesItsTwoFilesAndHasNoInput) {
  save("output", "an older and longer text");
  save("errors", "an older and longer text");
  run({"echo", "a"});
  EXPECT_EQ(load("output"), "[a]");
  EXPECT_EQ(load("errors"), "no input");
}

TEST_F(Child, ThatCrashesLeavesWhatItWrote) {
  EXPECT_THAT(run({"crash"}), FieldsAre(false, std::nullopt, bad_access));
  EXPECT_EQ(load("output"), "last words");
}

TEST_F(Child, IsKilledAtTheLimit) {
  EXPECT_THAT(run({"grow", path("growing")}, 2.5s),
              FieldsAre(true, std::nullopt, "no end in 2.5 s"));
  const std::string at_the_end = load("growing");
  EXPECT_NE(at_the_end, "");
  std::this_thread::sleep_for(200ms);
  EXPECT_EQ(load("growing"), at_the_end);
}

TEST_F(Child, ThatCannotStartIsAnError) {
  EXPECT_THAT([&] { run_child(path("absent"), {}, path("output"), path("errors"), 60s); },
              ThrowsMessage<std::system_error>(HasSubstr("cannot start " + path("absent"))));
  EXPECT_THAT([&] { run_child(SAMPLE_CHILD, {}, path("absent/output"), path("errors"), 60s); },
              ThrowsMessage<std::system_error>(HasSubstr("cannot write " + path("absent/output"))));
}

TEST_F(Child, MayBeThisProgram) {
  EXPECT_TRUE(own_program().is_absolute());
  run_child(own_program(), {"--gtest_list_tests"}, path("output"), path("errors"), 60s);
  EXPECT_THAT(load("output"), HasSubstr("MayBeThisProgram"));
}

}  // namespace
}  // namespace kernpick::cli

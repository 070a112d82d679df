// The program from the outside, on tiny problems.
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "folder.hpp"
#include "plan/hash.hpp"
#include "search/formats.hpp"

namespace kernpick::cli {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string tiny = " forward sgd size=33 ";

struct Output {
  int status = 0;
  std::string out{};
  std::string errors{};
};

class Program : public InFolder {
 protected:
  // Runs in the test's folder, with a cache there. `prefix` goes before the program's name.
  [[nodiscard]] Output run(const std::string& arguments, const std::string& prefix = "") const {
    const std::string command = "cd '" + path("") + "' && KERNPICK_LOG=0 KERNPICK_CACHE=cache " +
                                prefix + " '" + program + "' " + arguments + " >out 2>errors";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), load("out"), load("errors")};
  }

  [[nodiscard]] Json json(const std::string& arguments, int status = 0,
                          const std::string& prefix = "") const {
    const Output output = run(arguments + " --json", prefix);
    EXPECT_EQ(output.status, status) << output.errors;
    EXPECT_THAT(output.errors, Not(HasSubstr("\033"))) << "progress is for terminals";
    return Json::parse(output.out);
  }

  std::string program = PROGRAM;
};

TEST_F(Program, ExplainsItself) {
  EXPECT_THAT(run("--version").out, testing::MatchesRegex("kernpick [0-9.]+\n"));
  for (const std::string command :
       {"", "devices", "tune", "bench", "verify", "compare", "report", "cache"}) {
    const Output help = run(command + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("Example")) << command;
  }
}

TEST_F(Program, ReportsOnADeviceWhoseDriverACandidateCrashes) {
  const Output output =
      run("report page.html --disable clblast forward matmul batch=40 m=3 n=1 k=9",
          "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 CRASH_ON='void gemm(' "
          "TMPDIR=. LD_PRELOAD='" CRASHING_DRIVER "'");
  EXPECT_EQ(output.status, 1) << output.errors;
  const auto names_it =
      testing::ContainsRegex("gemm/[^ ]+ crashed on forward matmul[^:]+: Memory access fault");
  EXPECT_THAT(output.out, AllOf(names_it, HasSubstr("Verified 3 problems and timed 3")));
  EXPECT_THAT(load("page.html"),
              AllOf(names_it, HasSubstr("Speed in float32"), HasSubstr("Speed in bfloat16"),
                    HasSubstr("Speed in float16"), HasSubstr("GFLOP/s, memory")));
  for (const auto& entry : std::filesystem::directory_iterator{path("")})
    EXPECT_THAT(entry.path().filename().string(),
                Not(testing::AnyOf(HasSubstr("kernpick-report"), "cache")));
}

TEST_F(Program, RefusesAReportThatCannotBegin) {
  EXPECT_THAT(run("report layers.csv").errors, HasSubstr("expected a name for the page"));
  const Output output = run("report page.html --device nothing-like-it");
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.errors, HasSubstr("nothing-like-it"));
  EXPECT_FALSE(std::filesystem::exists(path("page.html")));
}

TEST_F(Program, ComparesTheDevices) {
  EXPECT_THAT(
      run("compare" + tiny + "forward add batch=1 size=9").out,
      AllOf(HasSubstr("with transfers"), HasSubstr("PU)  wins"), HasSubstr("all together")));
  const Json result = json("compare" + tiny).at("ranking").at(0).at("results").at(0);
  EXPECT_EQ(result.at("problem"), "forward sgd size=33");
  EXPECT_GT(result.at("resident_seconds"), 0);
  EXPECT_GT(result.at("with_transfers_seconds"), 0);
}

TEST_F(Program, BadUsageNamesItsCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "Subcommands"},
      {"tunes", "tunes"},
      {"tune", "problems"},
      {"cache", "export"},
      {"tune --zero-time 5" + tiny, "such as 5us"},
      {"tune --budget=-1s" + tiny, "--budget"},
      {"tune --search quick" + tiny, "thorough"},
      {"tune --scratch-limit lots" + tiny, "--scratch-limit"},
      {"tune --scratch-limit=-1" + tiny, "--scratch-limit"},
      {"tune --batch-divisor 0" + tiny, "--batch-divisor"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Output output = run(arguments);
    EXPECT_EQ(output.status, 2) << arguments;
    EXPECT_THAT(output.errors, HasSubstr(cause));
  }
}

TEST_F(Program, BadInputStopsItBeforeAnyWork) {
  save("bad.csv", "batch,m,n,k\n1,2,x,4\n");
  const std::pair<std::string, std::string> cases[] = {
      {"tune" + tiny + "bad.csv", "bad.csv, line 2, column 3"},
      {"tune" + tiny + "forward sgd sise=4", "sise"},
      {"tune" + tiny + "--device no-such-thing", "no-such-thing"},
      {"bench" + tiny + "--html absent/page.html", "cannot write absent/page.html"},
      {"bench --html bad.csv" + tiny, "expected a name for the page"},
      {"cache import bad.csv", "bad.csv: "},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(json(arguments, 1).at("error").get<std::string>(), HasSubstr(cause));
    EXPECT_THAT(load("errors"), HasSubstr(cause));
  }
  EXPECT_EQ(json("cache list").at("picks").size(), 0);
}

TEST_F(Program, DevicesHaveMeasuredLimits) {
  const Json device = json("devices").at("devices").at(0);
  EXPECT_GT(device.at("limits").at("flops_per_second"), 0);
  EXPECT_THAT(run("devices").out,
              AllOf(HasSubstr("0: " + device.at("name").get<std::string>()), HasSubstr("GFLOP/s")));
}

TEST_F(Program, CachedLimitsCanBeMeasuredAgain) {
  detail::Store store{path("cache"), 1 << 20, [](const std::string&) {}};
  store.write("limits/" + detail::hash(detail::key_of(devices().at(0)).text()),
              detail::encode_limits({.flops_per_second = 1}));
  const auto flops = [&](const std::string& command) {
    return json(command).at("devices").at(0).at("limits").at("flops_per_second");
  };
  EXPECT_EQ(flops("devices"), 1);
  EXPECT_GT(flops("devices --remeasure"), 1);
}

TEST_F(Program, JsonIsValidWhoeverElsePrints) {
  save("picks.json", run("cache export").out);
  const std::pair<std::string, int> cases[] = {
      {"verify" + tiny, 0}, {"cache import picks.json", 0}, {"tune --device absent" + tiny, 1}};
  for (const auto& [arguments, status] : cases) {
    EXPECT_TRUE(json(arguments, status, "LD_PRELOAD='" NOISY_DRIVER "'").is_object());
    EXPECT_THAT(load("errors"), AllOf(HasSubstr("from stdio"), HasSubstr("from iostreams"),
                                      HasSubstr("from the descriptor"), HasSubstr("at exit")));
  }
}

TEST_F(Program, WithoutADeviceItSaysWhatToInstall) {
  const Output output = run("devices", "OCL_ICD_VENDORS=.");
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.errors, testing::ContainsRegex("[Ii]nstall"));
}

TEST_F(Program, APickIsTunedOnceAndCanBeShipped) {
  const Json first = json("tune" + tiny).at("results").at(0);
  EXPECT_EQ(first.at("from_cache"), false);
  EXPECT_EQ(first.at("stored"), true);
  EXPECT_NE(first.at("bound"), "unknown");
  EXPECT_THAT(run("tune" + tiny).out,
              AllOf(HasSubstr("1 from the cache"), HasSubstr("0 candidates tried")));
  EXPECT_THAT(run("cache list").out, HasSubstr(first.at("problem").get<std::string>()));

  EXPECT_EQ(json("cache export picks.json").at("file"), "picks.json");
  EXPECT_EQ(run("cache export picks.json --cache off").status, 1);
  EXPECT_EQ(json("cache export"), Json::parse(load("picks.json")));
  EXPECT_GT(json("cache clear").at("deleted"), 0);
  EXPECT_EQ(json("cache list").at("picks").size(), 0);

  EXPECT_EQ(json("cache import picks.json --cache other"), (Json{{"imported", 1}, {"usable", 1}}));
  EXPECT_EQ(json("cache list --cache other").at("picks").at(0).at("selected"),
            first.at("selected"));

  Json foreign = Json::parse(load("picks.json"));
  foreign.at("picks").at(0).at("driver") = "another";
  save("foreign.json", foreign.dump());
  EXPECT_THAT(run("cache import foreign.json").out,
              AllOf(HasSubstr("imported 1 pick "), HasSubstr("this machine can use 0")));
}

TEST_F(Program, PicksMadeOnOneCoreAreNotThoseOfAll) {
  const std::string one_core = "taskset -c " + std::to_string(sched_getcpu());
  const Json confined = json("tune --zero-time 1min" + tiny, 0, one_core);
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  if (confined.at("device").at("is_cpu") == false || CPU_COUNT(&cores) < 2 ||
      confined.at("device").at("compute_units") < 2)
    GTEST_SKIP() << "this needs a CPU device with several cores";
  save("picks.json", run("cache export").out);
  EXPECT_EQ(json("cache import picks.json", 0, one_core).at("usable"), 1);
  EXPECT_EQ(json("cache import picks.json").at("usable"), 0);
}

TEST_F(Program, TuneFailsIfItCannotWriteAndNamesThePicks) {
  save("cache", "a file, where the folder should be");
  const Json document = json("tune" + tiny, 1);
  EXPECT_EQ(document.at("results").at(0).at("stored"), false);
  EXPECT_THAT(document.at("statistics").at("cache_error").get<std::string>(),
              HasSubstr("Not a directory"));
  EXPECT_THAT(load("errors"), HasSubstr("cannot write"));
  EXPECT_THAT(run("tune" + tiny).out, HasSubstr("1 pick not stored:\n  forward sgd size=33\n"));
}

TEST_F(Program, AFileWithCountsGivesTheTimeOfAStep) {
  save("net.csv", "count,problem\n3,forward sgd size=33\n2,forward sgd size=34\n");
  const Json document = json("tune net.csv");
  const Json& results = document.at("results");
  EXPECT_EQ(results.at(0).at("count"), 3);
  EXPECT_DOUBLE_EQ(document.at("steps").at(0).at("seconds"),
                   3 * results.at(0).at("seconds").get<double>() +
                       2 * results.at(1).at("seconds").get<double>());
}

#ifdef BUILD_FOLDER
TEST_F(Program, OnceInstalledItFindsItsSuites) {
  const std::string install =
      "'" CMAKE "' --install '" BUILD_FOLDER "' --prefix '" + path("prefix") + "' >/dev/null";
  ASSERT_EQ(std::system(install.c_str()), 0);
  program = path("prefix/bin/kernpick");
  // All files are read before the device is looked for.
  const std::string command = "tune suites/conv.csv suites/models/resnet50.csv --device absent";
  EXPECT_THAT(run(command).errors, HasSubstr("matches \"absent\""));

  std::filesystem::create_directory(path("suites"));
  save("suites/conv.csv", "mine");
  EXPECT_THAT(run(command).errors, HasSubstr("kernpick: suites/conv.csv: found no header"));
}
#endif

TEST_F(Program, OptionsReachTheSearch) {
  const auto basis = [&](const std::string& options) {
    return json("tune " + options + tiny).at("results").at(0).at("basis");
  };
  EXPECT_EQ(basis("--search none"), "best_guess");
  EXPECT_EQ(basis("--zero-time 1min"), "zero_time");
  EXPECT_EQ(basis("--zero-time off"), "fastest");
}

TEST_F(Program, AProblemThatFailsDoesNotLoseTheOthers) {
  const std::string options = "--search none --disable map,reference";
  const Json results =
      json("tune " + options + tiny + "forward matmul batch=1 m=2 n=3 k=4", 1).at("results");
  EXPECT_THAT(results.at(0).at("error").get<std::string>(), HasSubstr("switched off"));
  EXPECT_TRUE(results.at(1).at("error").is_null());
  EXPECT_TRUE(results.at(1).at("selected").is_string());
}

TEST_F(Program, BenchTimesCandidatesAndWritesAPage) {
  const Json result = json("bench --html page.html" + tiny).at("results").at(0);
  EXPECT_GT(result.at("seconds"), 0);
  EXPECT_THAT(load("page.html"), AllOf(HasSubstr("class='roof'"),
                                       HasSubstr(result.at("selected").get<std::string>())));
  EXPECT_EQ(json("cache list").at("picks").size(), 0);
}

TEST_F(Program, VerifyChecksEachCandidate) {
  EXPECT_THAT(run("verify" + tiny).out, AllOf(HasSubstr("ok: "), HasSubstr("0 failed")));
}

}  // namespace
}  // namespace kernpick::cli

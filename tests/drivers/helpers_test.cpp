// Compiling ahead of need, in helpers and on threads.
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <future>
#include <thread>

#include "cache/fixture.hpp"
#include "drivers/shim.hpp"
#include "ops/operations.hpp"
#include "runtime/helper.hpp"
#include "search/candidates.hpp"

namespace kernpick::test {
namespace {

using detail::Compilers;

void wait_until(const std::function<bool()>& holds) {
  while (!holds()) std::this_thread::sleep_for(5ms);
}

class Helpers : public Cached {
 protected:
  // A helper that runs these commands first. Its process number is then in `started`.
  [[nodiscard]] std::string helper_with(const std::string& commands) const {
    const fs::path script = folder / "helper";
    save(script, fmt::format("#!/bin/sh\nreal='{0}'\necho $$ > '{1}'$$\nmv '{1}'$$ '{1}'\n{2}\n",
                             detail::installed_helper(), started().string(), commands));
    fs::permissions(script, fs::perms::owner_all);
    return script;
  }
  [[nodiscard]] fs::path started() const { return folder / "started"; }
  [[nodiscard]] pid_t wait_for_helper() const {
    wait_until([&] { return fs::exists(started()); });
    return std::stoi(contents(started()));
  }

  // Makes a search once the workers have done what they can for it. Returns how many programs the
  // layers' own OpenCL context had to compile.
  int compiled_in_context(const std::string& helper) {
    const std::string problem = "forward sgd size=9";
    const Context context{with_cache({.build_jobs = 2, .helper = helper})};
    std::atomic<int> count = 0;
    const shim::Replacing<clCreateProgramWithSource> counting{[&](cl_context given, auto... rest) {
      count += given == context.context() ? 1 : 0;
      return clCreateProgramWithSource(given, rest...);
    }};
    const detail::Task task = detail::parse_task(problem);
    const auto builds = state_of(context).runtime.build_ahead(
        task, detail::list_candidates(task, state_of(context).target, Search::standard), 0);
    wait_until([&] { return builds->are_over(); });
    EXPECT_NE(tune(context, Problem{problem}).selected, "reference");
    return count;
  }

  std::shared_ptr<Compilers::Job> job(const std::string& name) {
    auto made = std::make_shared<Compilers::Job>();
    made->source = [this, name] {
      begun.push_back(name);
      return "kernel void nothing(void) {}";
    };
    return made;
  }

  Compilers& compilers(detail::CompilerOptions options) {
    return compilers_.emplace(plain.device(), state_of(plain).queue.quirks(), no_store,
                              std::move(options));
  }
  void stop_compilers() { compilers_.reset(); }

  std::vector<std::string> begun;

 private:
  Context plain{quick()};
  detail::BinaryStore no_store;
  std::optional<Compilers> compilers_;
};

TEST_F(Helpers, CompileAllThatASearchNeedsAndEndWithItsContext) {
  std::atomic<int> contexts = 0;
  const shim::Failing counting{[&](std::string_view function, std::size_t) {
    contexts += function == "clCreateContext" ? 1 : 0;
    return CL_SUCCESS;
  }};
  EXPECT_EQ(compiled_in_context(helper_with("exec $real")), 0);
  EXPECT_EQ(contexts, 1) << "no thread compiled";
  EXPECT_NE(kill(wait_for_helper(), 0), 0);
  EXPECT_EQ(files("programs").size(), 3U);
}

TEST_F(Helpers, GetTheListOfDriversThatTheLoaderHasCutShort) {
  // This style starts the program anew, and so with the variable.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  constexpr const char* name = "OCL_ICD_FILENAMES";
  char* const given = std::getenv(name);
  std::optional<Variable> for_the_child;
  if (given == nullptr) for_the_child.emplace(name, "first.so:second.so");
  if (given != nullptr && !std::string_view{given}.starts_with("first.so"))
    GTEST_SKIP() << "the variable is in use";
  const auto start_a_helper = [&] {
    if (given != nullptr) given[std::strcspn(given, ":")] = '\0';
    const auto helper = detail::start_helper(helper_with(fmt::format(
        "echo ${0} > '{1}.new'; mv '{1}.new' '{1}'", name, (folder / "list").string())));
    wait_until([&] { return fs::exists(folder / "list"); });
    std::fputs(contents(folder / "list").c_str(), stderr);
    fs::remove_all(folder);
    std::_Exit(0);
  };
  EXPECT_EXIT(start_a_helper(), testing::ExitedWithCode(0), "first.so:second.so");
}

TEST_F(Helpers, ThreadsDoItInAnotherContextWhereThereIsNone) {
  EXPECT_EQ(compiled_in_context("off"), 0);
  EXPECT_THAT(files("trials"), testing::IsEmpty());
}

TEST_F(Helpers, StartOnTheGradientsOfACallWithNoLayer) {
  std::atomic<bool> has_begun_one = false;
  const shim::Replacing<clCreateProgramWithSource> watching{
      [&](cl_context given, cl_uint count, const char** sources, auto... rest) {
        if (std::string_view{*sources}.find("#define BACKWARD 1") != std::string::npos)
          has_begun_one = true;
        return clCreateProgramWithSource(given, count, sources, rest...);
      }};
  const Context context{with_cache({.background = true, .build_jobs = 1, .helper = "off"})};
  Conv2d depthwise{
      .batch = 1, .in_channels = 4, .out_channels = 4, .input = 3, .filter = 3, .groups = 4};
  depthwise.layout = Layout::nhwc;
  const Buffer ones{context, std::vector<float>(36, 1)}, sums{context, depthwise.output_bytes()};
  run<Forward<Conv2d>>(context, depthwise, {.input = ones, .weights = ones, .output = sums});
  EXPECT_THAT(sums.read(), testing::Each(9));
  wait_until([&] { return has_begun_one.load(); });
}

TEST_F(Helpers, OneThatDiesOrTalksNonsenseCostsNoResult) {
  for (const char* commands : {"exit 1", "exec cat >&0", "exec yes >&0"}) {
    cache().clear();
    EXPECT_EQ(compiled_in_context(helper_with(commands)), 0) << commands;
  }
}

TEST_F(Helpers, OneThatHangsOrDiesInABuildLeavesThatBuildToWhoeverNeedsIt) {
  for (const int signal : {SIGSTOP, SIGKILL}) {
    Compilers& workers =
        compilers({.count = 1, .helper = helper_with("exec $real"), .patience = 3s});
    const auto doomed = job("doomed"), next = job("next");
    doomed->source = [&] {
      return kill(wait_for_helper(), signal), "kernel void nothing(void) {}";
    };
    const auto builds = workers.order({doomed, next}, 0);
    wait_until([&] { return builds->are_over(); });
    // On a machine too slow to start the helper in time, a thread has taken both.
    EXPECT_EQ(workers.take(*doomed).empty(), workers.compiled() == 1);
    EXPECT_NE(workers.take(*next), "");
    EXPECT_NE(kill(wait_for_helper(), 0), 0);
  }
}

TEST_F(Helpers, OneThatNeverAnswersDelaysNeitherASearchNorTheEnd) {
  Compilers& workers =
      compilers({.count = 1, .helper = helper_with("exec sleep 9999"), .patience = 9999s});
  const auto needed = job("needed");
  const auto builds = workers.order({needed, job("other")}, 0);
  const pid_t helper = wait_for_helper();
  EXPECT_EQ(workers.take(*needed), "");
  workers.wait_until_quiet();
  EXPECT_TRUE(workers.are_quiet());
  stop_compilers();
  EXPECT_NE(kill(helper, 0), 0);
  EXPECT_THAT(begun, testing::IsEmpty());
}

TEST_F(Helpers, TheHighestPriorityGoesFirstAndWhatIsDroppedNeverStarts) {
  std::promise<void> ordered;
  Compilers& workers = compilers(
      {.count = 1, .watch = [all = ordered.get_future().share()](auto&, auto&) { all.wait(); }});
  const auto first = workers.order({job("first")}, 9), low = workers.order({job("low")}, 1);
  workers.order({job("dropped")}, 5);
  const auto high = workers.order({job("high"), job("high too")}, 2);
  ordered.set_value();
  wait_until([&] { return low->are_over(); });
  EXPECT_THAT(begun, testing::ElementsAre("first", "high", "high too", "low"));
}

TEST_F(Helpers, AreAskedForCLBlastsRoutinesToo) {
  const Context context{quick()};
  std::vector<std::string> asked;
  detail::Programs programs{
      context.context(),
      context.device(),
      state_of(context).queue.quirks(),
      {},
      {.count = 1, .watch = [&](const std::string& source, auto&) { asked.push_back(source); }}};
  detail::Plan plan{state_of(context).target, 0};
  for (const std::int64_t count : {1, 1, 4})
    plan.add(detail::BlasProduct{count, 1, 1, 1, {}, {}, {}});
  const auto builds = programs.build_ahead({plan}, 0);
  wait_until([&] { return builds->are_over(); });
  EXPECT_THAT(asked, testing::ElementsAre(detail::blas_product, detail::blas_products));
}

TEST_F(Helpers, ANamedOneMustExist) {
  const Variable variable{"KERNPICK_HELPER", folder.string()};
  EXPECT_THAT([] { Context{quick()}; }, IsRefused("which is no program's path"));
  EXPECT_THAT([] { Context{quick({.build_jobs = 999})}; }, IsRefused("build_jobs is 999"));
}

TEST_F(Helpers, AFailedBuildIsTriedOnceMore) {
  bool interrupted = false;
  const shim::Failing once{[&](std::string_view function, std::size_t) {
    return function == "clBuildProgram" && !std::exchange(interrupted, true)
               ? CL_BUILD_PROGRAM_FAILURE
               : CL_SUCCESS;
  }};
  EXPECT_EQ(family_of(step().report.selected), "map");
}

class Exits : public Helpers {
 protected:
  Exits() { share_folder_with_children(); }

  // As a global one would be, the context is alive at the end.
  void start_searches(const std::string& helper, const std::function<void()>& end) const {
    const Context context{with_cache({.background = true, .build_jobs = 1, .helper = helper})};
    Auto<Forward<Sgd>>{context, sgd}.prepare();
    context.wait_for_searches();
    Auto<Forward<Dense>>{context, {16, 32, 32}}.prepare();
    end();
  }
};

TEST_F(Exits, MidSearchKeepWhatIsFinishedAndBanNothing) {
  for (const std::string& helper : {std::string{"off"}, detail::installed_helper()}) {
    EXPECT_EXIT(start_searches(helper, [] { std::exit(0); }), testing::ExitedWithCode(0), "");
    EXPECT_EQ(cache().list().size(), 1U);
    const Report next = tune(Context{with_cache({.zero_time = 1s})},
                             Problem{"forward dense batch=16 inputs=32 outputs=32"});
    EXPECT_EQ(next.note, "");
    EXPECT_THAT(files("bans"), testing::IsEmpty());
    cache().clear();
  }
}

TEST_F(Exits, NoHelperOutlivesAParentThatIsKilled) {
  const auto killed_mid_build = [&] {
    const auto doomed = job("doomed");
    doomed->source = [&] {
      kill(wait_for_helper(), SIGSTOP);  // so that it cannot notice the closed socket
      return std::raise(SIGKILL), "";
    };
    const auto builds =
        compilers({.count = 1, .helper = helper_with("exec $real")}).order({doomed}, 0);
    wait_until([] { return false; });
  };
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  EXPECT_EXIT(killed_mid_build(), testing::KilledBySignal(SIGKILL), "");
  int status = 0;
  EXPECT_GT(waitpid(wait_for_helper(), &status, 0), 0);
  EXPECT_EQ(WTERMSIG(status), SIGKILL);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST_F(Exits, AProgramThatCrashedAThreadIsLeftToItsRace) {
  const auto crash = [&] {
    const shim::Failing compiler{[](std::string_view function, std::size_t) {
      return function == "clBuildProgram" ? std::raise(SIGKILL) : CL_SUCCESS;
    }};
    compiled_in_context("off");
  };
  EXPECT_EXIT(crash(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_GT(compiled_in_context("off"), 0);
}

}  // namespace
}  // namespace kernpick::test

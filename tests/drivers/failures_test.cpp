// OpenCL calls that fail.
#include <map>
#include <utility>

#include "cache/fixture.hpp"
#include "drivers/shim.hpp"

namespace kernpick::test {
namespace {

class Failures : public Cached {
 protected:
  // A search and a step with every kind of transfer. Returns whether it ran to its end.
  [[nodiscard]] bool train() const {
    try {
      const Context context{with_cache({.zero_time = std::nullopt})};
      script_times(context, [](std::size_t) { return 2ms; });  // so that a burst is one call
      std::vector<float> host{1, 2, 3, 4};
      Buffer data{context, host};
      data.write_async(host).wait();
      Auto<Forward<Sgd>>{context, {2}}.run(
          {.grad_weights = data, .weights = {data, 8}, .learning_rate = 1});
      EXPECT_EQ(data.map()[3], 2);
      EXPECT_THAT(data.read(), testing::ElementsAre(1, 2, 2, 2));
      return true;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(),
                  testing::AnyOf(HasSubstr("OpenCL status"), HasSubstr("no OpenCL device")));
      return false;
    }
  }

  void fail_each_call(cl_int status, bool from_the_cache) const {
    const long references = shim::references();
    std::map<std::string, int> failed;
    for (int target = 0;; ++target) {
      if (!from_the_cache) fs::remove_all(folder / "picks");
      int calls = 0;
      std::string last;
      {
        const shim::Failing one{[&](std::string_view function, std::size_t) {
          // One loop sets a kernel's arguments, so the first stands for all.
          const bool repeats =
              std::exchange(last, function) == function && last == "clSetKernelArg";
          if (repeats || calls++ != target) return CL_SUCCESS;
          ++failed[std::string{function}];
          return status;
        }};
        static_cast<void>(train());
      }
      ASSERT_EQ(shim::references(), references) << "call " << target;
      for (const StoredPick& pick : cache().list())
        ASSERT_EQ(family_of(pick.report.selected), "map") << "call " << target;
      ASSERT_TRUE(train()) << "after call " << target;
      if (calls <= target) break;
    }
    EXPECT_GT(failed.size(), 18U);
  }
};

TEST_F(Failures, EachCallOfASearchInTurn) { fail_each_call(CL_OUT_OF_HOST_MEMORY, false); }

TEST_F(Failures, EachCallOfAWarmStartInTurn) {
  ASSERT_TRUE(train());
  fail_each_call(CL_INVALID_VALUE, true);
}

TEST_F(Failures, ALostContextSaysSo) {
  const Context context{quick()};
  const shim::Failing lost{[](std::string_view function, std::size_t) {
    return function == "clFinish" ? CL_INVALID_COMMAND_QUEUE : CL_SUCCESS;
  }};
  EXPECT_THAT([&] { tune(context, Problem{"forward sgd size=9"}); },
              Fails(ErrorCode::device_lost, "the context is lost"));
}

// Intel's driver answers so both for a hang and for a lack of memory.
class OutOfResources : public testing::TestWithParam<std::string_view> {
 protected:
  // Waits in each way that there is. The wait that is under test fails, and each later call gets
  // the verdict `afterwards`.
  void wait(cl_int afterwards) {
    bool failed = false;
    const shim::Failing driver{[&](std::string_view function, std::size_t) {
      if (failed) return function.starts_with("clEnqueue") ? afterwards : CL_SUCCESS;
      failed = function == GetParam();
      return failed ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
    }};
    context.finish();
    data.write(host);
    data.read(host);
    data.read_async(host).wait();
    static_cast<void>(data.map());
  }

  Context context{quick()};
  std::vector<float> host{1, 2};
  Buffer data{context, host};
};
INSTANTIATE_TEST_SUITE_P(, OutOfResources,
                         testing::Values("clFinish", "clEnqueueWriteBuffer", "clEnqueueReadBuffer",
                                         "clWaitForEvents", "clEnqueueMapBuffer"));

TEST_P(OutOfResources, IsALackOfMemoryIfTheQueueStillWorks) {
  for (const cl_int afterwards : {CL_SUCCESS, CL_MEM_OBJECT_ALLOCATION_FAILURE})
    EXPECT_THAT([&] { wait(afterwards); }, Fails(ErrorCode::out_of_memory, "context still works"));
  EXPECT_EQ(data.read(), host);
}

TEST_P(OutOfResources, IsALostContextIfNothingMoreRuns) {
  for (const cl_int afterwards : {CL_OUT_OF_RESOURCES, CL_INVALID_COMMAND_QUEUE, shim::dropped})
    EXPECT_THAT([&] { wait(afterwards); }, Fails(ErrorCode::device_lost, "the context is lost"));
}

TEST_F(Failures, AFailedWaitLeavesNoCopyUnderWay) {
  const Context context{quick()};
  const Buffer data{context, std::vector<float>{1, 2}};
  // The copy cannot start before the second wait.
  cl_event gate = clCreateUserEvent(context.context(), nullptr);
  ASSERT_EQ(clEnqueueBarrierWithWaitList(context.queue(), 1, &gate, nullptr), CL_SUCCESS);
  int waits = 0;
  const shim::Failing first{[&](std::string_view function, std::size_t) {
    if (function != "clWaitForEvents") return CL_SUCCESS;
    return waits++ == 0 ? CL_OUT_OF_HOST_MEMORY : clSetUserEventStatus(gate, CL_COMPLETE);
  }};

  std::vector<float> host(2);
  Transfer download = data.read_async(host);
  EXPECT_THROW(download.wait(), Error);
  EXPECT_THAT(host, testing::ElementsAre(1, 2));
  clSetUserEventStatus(gate, CL_COMPLETE);  // so that a failure of this test does not hang it
  clReleaseEvent(gate);
}

// Only the reference needs no scratch for the gradient of a fused activation.
class Scratch : public Cached, public testing::WithParamInterface<std::tuple<Search, bool>> {};
INSTANTIATE_TEST_SUITE_P(, Scratch,
                         testing::Combine(testing::Values(Search::standard, Search::none),
                                          testing::Bool()));

TEST_P(Scratch, ThatCannotBeHadMovesOnToACandidateWithLess) {
  const auto [search, at_first_use] = GetParam();
  const Dense op{.batch = 600, .inputs = 5, .outputs = 40, .activation = Activation::relu};
  const Context context{with_cache({.search = search})};
  Auto<Backward<Dense>> layer{context, op};
  // Scratch is the next buffer of this size once a candidate's turn has come.
  bool armed = search == Search::none, doomed = false;
  state_of(context).on_progress = [&](const Progress& progress) {
    armed = progress.candidate != "reference";
  };
  {
    const shim::Failing starved{
        [&, late = at_first_use](std::string_view function, std::size_t bytes) {
          if (function == "clCreateBuffer" && bytes > 100)
            doomed = armed && bytes >= op.output_bytes();
          const bool fails =
              doomed && (late ? function.starts_with("clEnqueue") : function == "clCreateBuffer");
          doomed = doomed && !fails;
          return fails ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
        }};
    layer.prepare();
  }
  EXPECT_EQ(layer.report().selected, "reference") << layer.report();
  EXPECT_THAT(testing::PrintToString(layer.report()), HasSubstr("out of device memory"));
  EXPECT_TRUE(solves(context, layer, example_of<Backward<Dense>>(op)));
  EXPECT_THAT(cache().list(), testing::IsEmpty());
}

}  // namespace
}  // namespace kernpick::test

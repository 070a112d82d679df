// What some drivers need from the host, and others do not.
#include <kernpick/kernpick.h>

#include <future>

#include "c/named_layer.hpp"
#include "cache/fixture.hpp"
#include "drivers/machine.hpp"
#include "ops/operations.hpp"
#include "runtime/guarded.hpp"

namespace kernpick::test {
namespace {

using testing::ElementsAre;

constexpr std::size_t gib = std::size_t{1} << 30;

Context on_the_mock(Options options = {}) {
  options.device = "0";
  return Context{quick(options)};
}

// Notes the options of each build, and keeps from PoCL those that only Intel knows.
struct IntelCompiler {
  mutable std::string options;
  shim::Replacing<clBuildProgram> build{[this](cl_program program, cl_uint count,
                                               const cl_device_id* devices, const char* given,
                                               auto... rest) {
    options = given;
    return clBuildProgram(program, count, devices, "-w", rest...);
  }};
};

// The work's launches, flushes and waits, as the letters L, F and W.
std::string commands_of(const std::function<void()>& work) {
  std::string commands;
  const shim::Failing noting{[&](std::string_view function, std::size_t) {
    if (function == "clEnqueueNDRangeKernel") commands += 'L';
    if (function == "clFlush") commands += 'F';
    if (function == "clFinish" || function == "clEnqueueReadBuffer") commands += 'W';
    return CL_SUCCESS;
  }};
  work();
  return commands;
}

// Those of a plan whose steps are kernels that do nothing. Equal digits are the same kernel.
std::string commands_of_plan(const MockDevice& device, std::string_view steps) {
  const Machine machine{{device}};
  const Context context = on_the_mock();
  detail::ContextState& state = state_of(context);
  const auto empty = std::get<detail::Launch>(detail::empty_plan(state.target).steps().at(0));
  detail::Plan plan{state.target, 0};
  for (const char step : steps) {
    detail::Program program = empty.program;
    program.parameters += step == '0' ? "" : "\n";
    plan.launch(program, empty.kernel, {});
  }
  return commands_of([&] { state.runtime.run(plan, {}); });
}

TEST(Flushes, ComeAfterACallAndBetweenTheLikePiecesOfALongOne) {
  const MockDevice batching = mock::arc_a770_on_rusticl();
  EXPECT_EQ(commands_of_plan(batching, "01"), "LLF");
  EXPECT_EQ(commands_of_plan(batching, "000"), "LFLFLF");
  EXPECT_EQ(commands_of_plan(batching, "0101"), "LLFLLF");
}

TEST(Flushes, AreSparedOnNvidia) {
  EXPECT_EQ(commands_of_plan(mock::rtx_4070_laptop(), "001"), "LLL");
}

TEST(Flushes, PartTheCallsOfASearchsBursts) {
  const Machine machine{{mock::radeon_7900_xtx_on_rusticl()}};
  const Context context = on_the_mock();
  stop_clock(context);
  const std::string commands = commands_of([&] { tune(context, Problem{"forward sgd size=9"}); });
  EXPECT_THAT(commands, HasSubstr("LFLFLFLFW"));
  EXPECT_THAT(commands, testing::Not(HasSubstr("LL")));
}

// Intel's driver pins the pages for writing, unless neither side may write them.
TEST(HostMemory, ThatIsWriteProtectedCanBeAnInputOnIntel) {
  static constexpr std::array<float, 2> input{1, 2};
  const shim::Replacing<clCreateBuffer> intel{
      [](cl_context context, cl_mem_flags flags, std::size_t bytes, void* host, cl_int* status) {
        const bool only_read = (flags & CL_MEM_READ_ONLY) != 0 &&
                               (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0;
        *status = CL_OUT_OF_HOST_MEMORY;
        if (host == input.data() && !only_read) return cl_mem{};
        return clCreateBuffer(context, flags, bytes, host, status);
      }};
  detail::NamedLayer add{Context{quick({.search = Search::none})},
                         detail::parse_task("forward add batch=1 size=2")};
  std::array<float, 2> sum{};
  void* protected_host = const_cast<float*>(input.data());
  add.run(std::array{kernpick_tensor{"a", nullptr, 0, protected_host},
                     kernpick_tensor{"b", nullptr, 0, protected_host},
                     kernpick_tensor{"output", nullptr, 0, sum.data()}},
          {});
  EXPECT_THAT(sum, ElementsAre(2, 4));
}

// Makes a small buffer pass for the end of a huge one.
class Huge {
 public:
  Huge(const Buffer& end, std::size_t start)
      : size_([&end, start](cl_mem mem, cl_mem_info name, auto... result) {
          if (mem != end.mem() || name != CL_MEM_SIZE)
            return clGetMemObjectInfo(mem, name, result...);
          return Answer{start + end.bytes()}.give(result...);
        }),
        parts_([&end, start](cl_mem mem, cl_mem_flags flags, cl_buffer_create_type type,
                             const void* wanted, cl_int* status) {
          auto region = *static_cast<const cl_buffer_region*>(wanted);
          if (mem == end.mem()) region.origin -= start;
          return clCreateSubBuffer(mem, flags, type, &region, status);
        }) {}

 private:
  shim::Replacing<clGetMemObjectInfo> size_;
  shim::Replacing<clCreateSubBuffer> parts_;
};

// Doubles the start of a buffer that passes for one of more than 4 GiB.
std::vector<float> double_in_a_huge_buffer(const MockDevice& device) {
  const Machine machine{{device}};
  const Context context = on_the_mock({.search = Search::none});
  const Buffer data{context, std::array{1.0F, 2.0F}};
  const Huge huge{data, 4 * gib};
  Auto<Forward<Add>>{context, {1, 2}}.run({data, data, data});
  return data.read();
}

TEST(HugeBuffers, AreRefusedWhereKernelsHave32BitOffsets) {
  EXPECT_THAT([] { double_in_a_huge_buffer(mock::arc_a770()); }, IsRefused("only 4 GiB"));
  const IntelCompiler compiler;
  EXPECT_THAT(double_in_a_huge_buffer(mock::arc_b580()), ElementsAre(2, 4));
  EXPECT_THAT(compiler.options, HasSubstr("-DINTEL_16_LANES"));
}

TEST(HugeBuffers, AreRefusedThereFromTheAllocatorToo) {
  const Machine machine{{mock::arc_a770()}};
  const Context owner = on_the_mock();
  const Buffer pool{owner, 128};
  const Huge huge{pool, 4 * gib};
  const Allocator allocator{[&](cl_context, std::size_t) {
                              return Memory{pool, 4 * gib};
                            },
                            [](const Memory&) {}};
  const Context context = Context::adopt(owner.queue(), quick({.allocator = allocator}));
  EXPECT_THAT([&] { state_of(context).queue.reserve_scratch(4); }, IsRefused("only 4 GiB"));
}

TEST(HugeBuffers, GetWideOffsetsWhereAnArcADriverOffersThem) {
  const IntelCompiler compiler;
  EXPECT_THAT(
      double_in_a_huge_buffer(mock::arc_a770().with(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 16 * gib)),
      ElementsAre(2, 4));
  EXPECT_THAT(compiler.options, HasSubstr("-cl-intel-greater-than-4GB-buffer-required"));
}

TEST(HugeBuffers, ReachCLBlastAsSubBuffers) {
  const Context context{{.cache = "off", .disabled_families = std::vector<std::string>{}}};
  const Buffer data{context, std::array{0.0F, 1.0F, 2.0F, 3.0F, 4.0F}};
  const Buffer identity{context, std::array{1.0F, 0.0F, 0.0F, 1.0F}};
  const Buffer output{context, 16};
  const Huge huge{data, 8 * gib};
  Fixed<Forward<Dense>> dense{context, {.batch = 2, .inputs = 2, .outputs = 2}, "clblast"};
  dense.run({.input = {data, 8 * gib + 4}, .weights = identity, .output = output});
  EXPECT_THAT(output.read(), ElementsAre(1, 2, 3, 4));
}

// On Rusticl, in contexts that have another device before ours. Older releases of that driver abort
// where this fails the test.
class TwoDevices : public Cached {
 protected:
  static constexpr std::size_t others_binary_bytes = 3;

  [[nodiscard]] Answer both() const { return std::vector<cl_device_id>{nullptr, ours}; }

  cl_int program_info(cl_program program, cl_program_info name, std::size_t room, void* value,
                      std::size_t* size) const {
    if (name == CL_PROGRAM_NUM_DEVICES) return Answer{2U}.give(room, value, size);
    if (name == CL_PROGRAM_DEVICES) return both().give(room, value, size);
    if (name == CL_PROGRAM_BINARY_SIZES) {
      const auto bytes = detail::query<std::size_t>(clGetProgramInfo, program, name);
      return Answer{std::vector{others_binary_bytes, bytes}}.give(room, value, size);
    }
    const std::span binaries{static_cast<char**>(value), 2};
    EXPECT_THAT(binaries, testing::Each(testing::NotNull()));
    if (testing::Test::HasFailure()) return CL_INVALID_VALUE;
    std::fill_n(binaries[0], others_binary_bytes, '?');
    return clGetProgramInfo(program, name, sizeof(char*), &binaries[1], nullptr);
  }

  cl_device_id ours = Context{quick()}.device();
  Machine machine{{mock::radeon_7900_xtx_on_rusticl()}};
  shim::Replacing<clGetContextInfo> contexts{
      [this](cl_context, cl_context_info, auto... result) { return both().give(result...); }};
  shim::Replacing<clGetProgramInfo> programs{
      [this](auto... arguments) { return program_info(arguments...); }};
  shim::Replacing<clBuildProgram> builds{
      [this](cl_program program, cl_uint count, const cl_device_id*, auto... rest) {
        built_for.push_back(count);
        return clBuildProgram(program, 1, &ours, rest...);
      }};
  std::vector<cl_uint> built_for;
};

TEST_F(TwoDevices, ProgramsAreBuiltForBothAndOurBinaryIsStored) {
  EXPECT_EQ(family_of(step({.device = "0"}).report.selected), "map");
  EXPECT_THAT(built_for, testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(2U)));
  const Statistics warm = step({.device = "0"}).statistics;
  EXPECT_GT(warm.programs_loaded, 0);
  EXPECT_EQ(warm.programs_compiled, 0);
}

TEST_F(TwoDevices, CLBlastIsRefused) {
  const Context context{
      {.device = "0", .cache = "off", .disabled_families = std::vector<std::string>{}}};
  const Buffer input{context, 16}, output{context, 16};
  Fixed<Forward<Dense>> dense{context, {.batch = 2, .inputs = 2, .outputs = 2}, "clblast"};
  EXPECT_THAT([&] { dense.run({.input = input, .weights = input, .output = output}); },
              Fails(ErrorCode::driver, "a context of several devices"));
}

TEST(Builds, HoldUpNoCallOfALayerThatIsTuned) {
  const Context context{quick()};
  Auto<Forward<Sgd>> tuned{context, {64}};
  tuned.prepare();
  const Buffer gradient{context, 256}, weights{context, 256};
  std::vector<std::future<void>> calls;
  const shim::Failing during_builds{[&](std::string_view function, std::size_t) {
    if (function != "clBuildProgram") return CL_SUCCESS;
    calls.push_back(std::async(std::launch::async, [&] {
      tuned.run({.grad_weights = gradient, .weights = weights, .learning_rate = 1});
    }));
    EXPECT_EQ(calls.back().wait_for(20s), std::future_status::ready);
    return CL_SUCCESS;
  }};
  tune(context, Problem{"forward add batch=1 size=64"});
  EXPECT_FALSE(calls.empty());
}

}  // namespace
}  // namespace kernpick::test

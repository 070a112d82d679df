// Every candidate's plan at sizes that no test could run, for GPUs that are only described.
#include "cli/jobs.hpp"
#include "drivers/described.hpp"
#include "ops/operations.hpp"
#include "support/support.hpp"

namespace kernpick::test {
namespace {

using detail::Address;
using detail::Index;
using detail::Plan;
using detail::Tensor;

std::vector<Address> addresses_in(const detail::Step& step) {
  if (const auto* product = std::get_if<detail::BlasProduct>(&step))
    return {product->a.base, product->b.base, product->c.base};
  std::vector<Address> addresses;
  for (const detail::Argument& argument : std::get<detail::Launch>(step).arguments) {
    const auto* address = std::get_if<Address>(&argument);
    if (address != nullptr && *address) addresses.push_back(*address);
  }
  return addresses;
}

// What is out of range, if anything.
std::string fault_in(const Plan& plan, const std::vector<Tensor>& tensors) {
  if (plan.scratch_bytes() > plan.target().scratch_limit) return "its scratch";
  for (const detail::Step& step : plan.steps()) {
    if (const auto* launch = std::get_if<detail::Launch>(&step)) {
      const Index groups = launch->groups_at_once(), group_size = launch->grid.group_size;
      if (groups < 1 || group_size < 1 || group_size > plan.device().max_work_group ||
          groups * group_size >= Index{1} << 31)
        return fmt::format("the grid of {}, {} x {}", launch->kernel, groups, group_size);
    }
    for (const auto [slot, offset, type, is_misaligned] : addresses_in(step)) {
      const Index elements = slot == Address::scratch
                                 ? plan.scratch_bytes() / detail::bytes_of(type)
                             : tensors.at(slot).is_used() ? tensors[slot].shape.span()
                                                          : 0;
      if (offset < 0 || offset >= elements)
        return fmt::format("offset {} in slot {}, which has {} elements", offset, slot, elements);
    }
  }
  return {};
}

class Planning : public testing::TestWithParam<std::string> {
 protected:
  // A candidate may decline for lack of scratch; and, if `at_the_limit`, for any reason.
  static void expect_in_range(const std::string& problem, bool at_the_limit) {
    const detail::Target& target = described_gpus.at(GetParam());
    const detail::Task task = detail::parse_task(problem);
    const std::vector<Tensor> tensors = task.tensors({task.batch}, target.precision);
    bool has_a_fast_one = false;
    for (const detail::Candidate& candidate : task.candidates(target)) {
      if (!candidate.declined.empty()) continue;
      const bool is_reference = candidate.name == detail::reference_name;
      try {
        const Plan plan = detail::plan_call(task, candidate, target, {task.batch});
        EXPECT_EQ(fault_in(plan, tensors), "") << candidate.name << ", " << problem;
        has_a_fast_one |=
            candidate.standard && !is_reference && candidate.identity.family != "clblast";
      } catch (const detail::DoesNotFit& error) {
        EXPECT_TRUE(!is_reference && (at_the_limit || error.code() == ErrorCode::out_of_memory))
            << candidate.name << ", " << problem << ": " << error.what();
      }
    }
    EXPECT_TRUE(has_a_fast_one) << problem;
  }
};
INSTANTIATE_TEST_SUITE_P(, Planning,
                         testing::Values("amd", "cdna", "intel", "nvidia", "small", "xe2"),
                         [](const auto& gpu) { return gpu.param; });

TEST_P(Planning, WholeNetworks) {
  for (const std::string network : {"resnet50", "mobilenet_v2", "gpt2", "llama7b_block"}) {
    const std::vector<cli::Job> jobs = cli::read_jobs({"suites/models/" + network + ".csv"});
    EXPECT_GE(jobs.size(), 15U) << network;
    for (const cli::Job& job : jobs) expect_in_range(job.problem.text(), false);
    for (const cli::Job& job : cli::with_fields(jobs, {"type=bfloat16", "layout=nhwc"}))
      expect_in_range(job.problem.text(), false);
  }
}

TEST_P(Planning, ALargeStrideTakesFewLaunches) {
  const detail::Target& target = described_gpus.at(GetParam());
  const detail::Task task = detail::parse_task(
      "backward conv2d batch=2 in_channels=4 out_channels=16 input=1024 filter=512 stride=512 "
      "groups=2");
  int planned = 0;
  for (const detail::Candidate& candidate : task.candidates(target)) {
    if (!candidate.standard || !candidate.is_usable() || candidate.is_reference()) continue;
    EXPECT_LT(detail::plan_call(task, candidate, target, {task.batch}).steps().size(), 10U)
        << candidate.name;
    ++planned;
  }
  EXPECT_GT(planned, 0);
}

// Its 10^14 multiply-adds take thousands of launches.
TEST_P(Planning, ALongReferenceIsOneStep) {
  const detail::Target& target = described_gpus.at(GetParam());
  const detail::Task task = detail::parse_task("forward matmul batch=1 m=46340 n=46340 k=46340");
  const Plan plan = detail::plan_call(task, task.candidates(target).back(), target, {task.batch});
  ASSERT_EQ(plan.steps().size(), 1U);
  const auto& launch = std::get<detail::Launch>(plan.steps()[0]);
  EXPECT_GT(launch.grid.groups / launch.groups_at_once(), 1000);
}

// Each has a tensor of nearly 2^31 elements.
TEST_P(Planning, TheLargestValidTensors) {
  constexpr std::array directions{"forward ", "backward ", "backprop_weights "};
  for (const auto& [count, layer] : std::initializer_list<std::pair<std::size_t, const char*>>{
           {3, "conv2d batch=2674 in_channels=64 out_channels=64 input=112 filter=3 padding=1"},
           {3, "conv2d batch=2674 in_channels=64 out_channels=64 input=112 filter=3 groups=64"},
           {3, "conv2d batch=1 in_channels=1 out_channels=1 input=46340 filter=3 padding=1"},
           {3, "conv2d batch=2 in_channels=15446 out_channels=15446 input=3 filter=3"},
           {3,
            "conv_transpose2d batch=8191 in_channels=8 out_channels=4 input=128 filter=2 stride=2"},
           {3, "dense batch=64 inputs=46340 outputs=46340 bias=true"},
           {3, "dense batch=2147483647 inputs=1 outputs=1"},
           {3, "dense batch=1 inputs=2147483647 outputs=1"},
           {2, "matmul batch=1 m=46340 n=46340 k=8"},
           {2, "matmul batch=536870911 m=2 n=2 k=2"},
           {2, "matmul batch=33554431 m=8 n=8 k=8"},
           {2, "activate batch=1 size=2147483647 activation=relu"},
           {2, "add batch=2147483647 size=1"},
           {2, "dropout batch=1 size=2147483647"},
           {2, "squared_loss batch=1 size=2147483647"},
           {2, "max_pool2d batch=2674 channels=64 input=112 window=3 padding=1 stride=2"},
           {2, "max_pool2d batch=1 channels=1 input=46340 window=2"},
           {2, "avg_pool2d batch=43826196 channels=1 input=7 window=7"},
           {3, "batch_norm batch=2674 channels=64 input=112"},
           {3, "batch_norm batch=1073741823 channels=2"},
           {3, "layer_norm batch=524287 size=4096"},
           {3, "layer_norm batch=536870911 size=4"},
           {2, "softmax batch=1073741823 size=2"},
           {2, "softmax batch=1 size=2147483647"},
           {2, "softmax_cross_entropy batch=42730 classes=50257"},
           {2, "softmax_cross_entropy batch=214748364 classes=10"},
           {1, "adamw size=2147483647"}}) {
    for (const char* direction : std::span{directions}.first(count)) {
      const std::vector<cli::Job> one = cli::read_jobs({direction + std::string{layer}});
      expect_in_range(one[0].problem.text(), true);
      expect_in_range(cli::with_fields(one, {"type=float16", "layout=nhwc"})[0].problem.text(),
                      true);
    }
  }
}

TEST(Plans, RefuseWhatWouldWrapAround) {
  Plan plan{described_gpus.at("nvidia"), 0};
  EXPECT_THAT(
      [&] {
        plan.launch(detail::Program{"any.cl"}, "any", {1 << 23, 256});
      },
      IsRefused("a launch of 2147483648 work-items"));
  EXPECT_THAT([] { detail::int32(Index{1} << 31); }, IsRefused("fit in 32 bits"));
}

}  // namespace
}  // namespace kernpick::test

// What a candidate's name stands for, on described GPUs.
#include "drivers/described.hpp"
#include "ops/operations.hpp"
#include "search/candidates.hpp"
#include "support/support.hpp"

namespace kernpick::test {
namespace {

using detail::Candidate;
using detail::Target;
using testing::Contains;
using testing::Not;

const std::string layer_3x3 =
    "forward conv2d batch=16 in_channels=256 out_channels=256 input=16 filter=3 padding=1";

Target nvidia_without(std::vector<std::string> families) {
  Target target = described_gpus.at("nvidia");
  target.disabled_families = std::move(families);
  return target;
}

// For each usable candidate, by name.
std::map<std::string, std::vector<std::string>> kernel_files(const std::string& problem,
                                                             const Target& target) {
  const detail::Task task = detail::parse_task(problem);
  std::map<std::string, std::vector<std::string>> files;
  for (const Candidate& candidate : detail::list_candidates(task, target, Search::thorough)) {
    if (!candidate.is_usable()) continue;
    const detail::Plan plan = detail::plan_call(task, candidate, target, {task.batch});
    for (const detail::Program& program : plan.programs())
      files[candidate.name].push_back(program.file);
  }
  return files;
}

const std::vector<std::string> problems_with_inner_products{
    layer_3x3, "backward matmul batch=1 m=300 n=400 k=2"};

TEST(Names, MeanOneKernelWhateverIsSwitchedOff) {
  for (const std::string& problem : problems_with_inner_products) {
    const auto with_all = kernel_files(problem, nvidia_without({}));
    for (const auto& [name, files] : kernel_files(problem, nvidia_without({"mma"}))) {
      EXPECT_THAT(files, Not(Contains("gemm/mma.cl"))) << name;
      EXPECT_TRUE(!with_all.contains(name) || with_all.at(name) == files) << name;
    }
  }
}

TEST(Names, AMainLoopThatIsSwitchedOffRunsInNoFamily) {
  for (const std::string& problem : problems_with_inner_products) {
    for (const auto& [name, files] : kernel_files(problem, nvidia_without({"gemm", "mma"})))
      EXPECT_THAT(files, Not(Contains("gemm/tiles.cl"))) << name;
  }
}

TEST(Names, WithoutTheirMainLoopStandForTheOneThatIsListed) {
  const detail::Task task = detail::parse_task(layer_3x3);
  EXPECT_EQ(detail::candidate_named(task, nvidia_without({}), "winograd/f4-64x64x32-4x8").name,
            "winograd/f4-64x64x32-4x8@mma");
  EXPECT_EQ(
      detail::candidate_named(task, described_gpus.at("amd"), "winograd/f4-64x64x16-4x4").name,
      "winograd/f4-64x64x16-4x4@gemm");
  // Its list has `mfma` in that place.
  EXPECT_EQ(
      detail::candidate_named(task, described_gpus.at("cdna"), "winograd/f4-64x64x16-4x4").name,
      "winograd/f4-64x64x16-4x4@gemm");
}

TEST(Names, OfARetiredFamilyStillWork) {
  const Context context{quick({.disabled_families = {{"deep"}}})};
  const Fixed<Forward<MatMul>> layer{context, {1, 35, 30, 4096, true}, "deep/cpu-32x5"};
  EXPECT_EQ(layer.report().selected, "deep/cpu-32x5");
}

TEST(Names, OfTwoLoopsWorkWhenTheFirstHasAnotherPartner) {
  const detail::Task task = detail::parse_task("backward matmul batch=500 m=30 n=12 k=18");
  const detail::Target& target = described_gpus.at("nvidia");
  EXPECT_THAT(detail::candidate_named(task, target, "tiny/5x5-16a+2x6-7").name,
              testing::StartsWith("tiny/5x5-16a"));
  EXPECT_THAT([&] { detail::candidate_named(task, target, "tiny/9x9-16a+2x6-7"); },
              IsRefused("there is no candidate"));
}

TEST(Names, OfClblastWorksWhereItsSumIsTooLongForAStandardList) {
  const detail::Task task = detail::parse_task("forward matmul batch=1 m=2 n=2 k=40000000");
  EXPECT_FALSE(detail::candidate_named(task, described_gpus.at("amd"), "clblast").standard);
}

TEST(Lists, WithoutDirectADepthwiseLayerHasAMatrixProduct) {
  const detail::Task task = detail::parse_task(
      "forward conv2d batch=8 in_channels=32 out_channels=32 input=28 filter=3 groups=32");
  const Report report = detail::blank_report(
      task, {}, detail::list_candidates(task, nvidia_without({"direct"}), Search::standard));
  EXPECT_THAT(usable(report.candidates), Contains(testing::StartsWith("mma/")));
}

}  // namespace
}  // namespace kernpick::test

// oneDNN shares neither code nor authors with the reference kernel, so it would expose a mistaken
// convention that all our kernels have in common.
#include <gtest/gtest.h>

#include <limits>

#include "accuracy.hpp"
#include "bench/contenders/contender.hpp"

namespace kernpick::benchmarks {
namespace {

std::vector<float> result_of(const std::string& candidate, const Workload& workload,
                             Tensors& tensors) {
  tensors.device.result.write(
      std::vector(workload.elements().result, std::numeric_limits<float>::quiet_NaN()));
  visit_interface(
      workload, tensors.memory(),
      [&]<class Interface>(std::type_identity<Interface>, const auto& op, const auto& args) {
        Fixed<Interface>{tensors.context, op, candidate}.run(args);
      });
  return tensors.read_result(workload);
}

TEST(OneDnn, AgreesWithEveryCandidateOnAwkwardShapes) {
  const auto workloads = read_workloads({"suites/awkward.csv"});
  Tensors tensors{Context{}, workloads};
  for (const Workload& workload : workloads) {
    const Call onednn = onednn_contender().prepare(workload, tensors);
    onednn.run();
    const std::vector<float> expected = onednn.result();

    int compared = 0;
    for (const CandidateReport& candidate : candidates(tensors.context, workload.problem())) {
      if (candidate.outcome == Outcome::declined) continue;
      EXPECT_TRUE(agree(workload, result_of(candidate.name, workload, tensors), expected))
          << candidate.name;
      ++compared;
    }
    EXPECT_GT(compared, 0) << workload.name;
  }
}

}  // namespace
}  // namespace kernpick::benchmarks

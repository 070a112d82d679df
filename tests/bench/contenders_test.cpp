#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "accuracy.hpp"
#include "bench/contenders/contender.hpp"

namespace kernpick::benchmarks {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::vector<std::filesystem::path> suites{"suites/conv.csv", "suites/gemm.csv"};

TEST(Workloads, AreThreeToAConvolutionAndOneToAProduct) {
  EXPECT_THAT(read_workloads(suites, "alexnet-(1|fc6)"),
              ElementsAre(Field(&Workload::name, "alexnet-1/forward"),
                          Field(&Workload::name, "alexnet-1/backward"),
                          Field(&Workload::name, "alexnet-1/weights"),
                          Field(&Workload::name, "alexnet-fc6/forward")));
}

TEST(Workloads, RefuseAFilterThatIsMistypedOrMatchesNothing) {
  for (const std::string filter : {"vgg(", "no-such-shape"}) {
    EXPECT_THAT([&] { return read_workloads(suites, filter); },
                ThrowsMessage<Error>(HasSubstr(filter)));
  }
}

TEST(Workloads, ShrinkOnlyConvolutionsAndNeverToNothing) {
  std::vector<Workload> workloads{
      {.op = Conv2d{.batch = 64}}, {.op = Conv2d{.batch = 2}}, {.op = MatMul{.batch = 64}}};
  shrink_batches(workloads);
  EXPECT_EQ(std::get<Conv2d>(workloads[0].op).batch, 4);
  EXPECT_EQ(std::get<Conv2d>(workloads[1].op).batch, 1);
  EXPECT_EQ(std::get<MatMul>(workloads[2].op).batch, 64);
}

std::vector<float> result_of(const Contender& contender, const Workload& workload,
                             Tensors& tensors) {
  // Otherwise a contender that wrote nothing would pass on the last one's result.
  tensors.device.result.write(std::vector(workload.elements().result, 1000.0F));
  const Call call = contender.prepare(workload, tensors);
  call.run();
  return call.result();
}

// A ratio means nothing unless both sides do the same work. No two sizes here are alike, so that
// swapped arguments show.
TEST(Peers, ComputeWhatKernpickComputes) {
  const std::vector<Workload> workloads{
      {.name = "convolution",
       .op = Conv2d{.batch = 2,
                    .in_channels = 6,
                    .out_channels = 7,
                    .input = {17, 19},
                    .filter = {3, 5},
                    .padding = {1, 4},
                    .stride = {2, 1},
                    .dilation = {1, 2}}},
      {.name = "single", .op = MatMul{.batch = 1, .m = 5, .n = 7, .k = 9, .transpose_a = true}},
      {.name = "batched", .op = MatMul{.batch = 3, .m = 5, .n = 7, .k = 9, .transpose_b = true}}};
  Tensors tensors{Context{Options{.search = Search::none}}, workloads};
  for (const Workload& workload : workloads) {
    const auto expected = result_of(kernpick_contender(), workload, tensors);
    for (const Contender& peer : peers()) {
      if (!peer.accepts(workload, tensors.context.info())) continue;
      EXPECT_NO_THROW(checked_error(peer.prepare(workload, tensors), workload, tensors));
      EXPECT_TRUE(agree(workload, result_of(peer, workload, tensors), expected)) << peer.name;
    }
  }
}

}  // namespace
}  // namespace kernpick::benchmarks

// The manual's pieces of C++ that no example has. tools/check_docs.py holds the pages to them.
#include <array>
#include <utility>

#include "support/exact.hpp"
#include "support/support.hpp"

namespace kernpick::test {
namespace {

namespace kp = kernpick;

TEST(Manual, PackedAttention) {
  const std::int64_t batch = 2, time = 5, heads = 3, depth = 4;
  const kp::MatrixStrides packed{.head = depth, .row = 3 * heads * depth};
  const kp::MatMul scores{.batch = batch,
                          .m = time,
                          .n = time,
                          .k = depth,
                          .transpose_b = true,
                          .heads = heads,
                          .a_strides = packed,
                          .b_strides = packed};
  const std::size_t keys_and_values = 2 * heads * depth;  // after the last row's queries
  EXPECT_EQ(scores.a_bytes() / sizeof(float), batch * time * 3 * heads * depth - keys_and_values);
}

TEST(Manual, SixteenBits) {
  const Context context{quick()};
  const std::vector values(std::size_t{256} * 256 * 9, 0.1F);
  const kp::Conv2d conv{.batch = 64,
                        .in_channels = 256,
                        .out_channels = 256,
                        .input = 14,
                        .filter = 3,
                        .padding = 1,
                        .type = kp::DataType::bfloat16,
                        .layout = kp::Layout::nhwc};
  const kp::Buffer weights{context, kp::encode(values, conv.type)};  // from floats
  EXPECT_EQ(weights.bytes(), conv.weights_bytes());
  EXPECT_EQ(kp::decode(weights.read<std::byte>(), conv.type).back(), 0x1.9ap-4F);
}

TEST(Manual, TwoBuffers) {
  const Context context{quick()};
  Buffer current{context, std::array{1.0F}}, next{context, sizeof(float)};
  const Buffer total{context, sizeof(float)};
  Fixed<Forward<Add>> add{context, {1, 1}, "reference"};
  const auto enqueue_step = [&](const Buffer& batch) { add.run({batch, total, total}); };
  for (const auto& host_batch : {std::array{10.0F}, std::array{100.0F}}) {
    kp::Transfer upload = next.write_async(host_batch);
    enqueue_step(current);
    upload.wait();
    std::swap(current, next);
  }
  EXPECT_EQ(total.read()[0], 11);
}

TEST(Manual, StartingQuickly) {
  const Variable no_cache{"KERNPICK_CACHE", "off"};
  const kp::Context context{{.background = true}};  // or KERNPICK_BACKGROUND=1
  const std::int64_t batch = 1, size = 2;
  const Buffer x{context, std::array{1.0F, 2.0F}}, y{context, x.bytes()};
  kp::run<kp::Forward<kp::Add>>(context, {batch, size}, {.a = x, .b = x, .output = y});
  EXPECT_EQ(context.statistics().pending_searches, 1U);
  context.wait_for_searches();  // before you measure, or export picks
  EXPECT_THAT(context.export_picks(), HasSubstr("forward add"));
  EXPECT_THAT(y.read(), testing::ElementsAre(2, 4));
}

TEST(Manual, AnAllocator) {
  struct {
    int taken = 0, given_back = 0;
    Memory take(cl_context context, std::size_t bytes) {
      ++taken;
      return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    }
    void give_back(const Memory& memory) {
      given_back += clReleaseMemObject(memory.mem) == CL_SUCCESS;
    }
  } pool;
  {
    const kp::Context context{
        {.allocator = {
             .allocate = [&](cl_context in, std::size_t bytes) { return pool.take(in, bytes); },
             .release = [&](const kp::Memory& memory) { pool.give_back(memory); },
         }}};
    static_cast<void>(verify(context, Problem{"forward sgd size=9"}));
  }
  EXPECT_GT(pool.taken, 0);
  EXPECT_EQ(pool.given_back, pool.taken);
}

Fixed<Forward<Conv2d>>* stand_in = nullptr;  // for a kernel of the user's

struct Mine : kp::Forward<kp::Conv2d> {
  void run(const Args& args) override;  // enqueues on context.queue()
};

void Mine::run(const Args& args) { stand_in->run(args); }

TEST(Manual, YourOwnKernel) {
  const Context context{quick({.zero_time = 1000s})};
  const Conv2d conv{.batch = 2, .in_channels = 1, .out_channels = 2, .input = 4, .filter = 3};
  Fixed<Forward<Conv2d>> plain{context, conv, "reference"};
  stand_in = &plain;

  kp::Auto<kp::Forward<kp::Conv2d>> layer{context, conv};
  layer.add("mine", std::make_unique<Mine>());  // before the first run
  EXPECT_TRUE(solves(context, layer, example_of<Forward<Conv2d>>(conv)));
  EXPECT_EQ(layer.report().selected, "mine");
}

}  // namespace
}  // namespace kernpick::test

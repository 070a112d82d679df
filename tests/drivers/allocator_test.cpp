// Scratch and trial buffers from the caller's pool.
#include <map>

#include "drivers/shim.hpp"
#include "support/clock.hpp"
#include "support/exact.hpp"

namespace kernpick::test {
namespace {

// Padding takes scratch in every family but the reference.
constexpr Conv2d conv{
    .batch = 2, .in_channels = 3, .out_channels = 4, .input = 6, .filter = 3, .padding = 1};

// One buffer, given out in pieces that are never reused.
class Pool : public testing::Test {
 protected:
  static constexpr std::size_t capacity = 16 << 20;

  Context borrower(Options options = {}) {
    options.allocator = {
        [this](cl_context, std::size_t bytes) { return take(bytes); },
        [this](const Memory& memory) { EXPECT_EQ(lent.erase(memory.offset), 1U); }};
    Context context = Context::adopt(owner.queue(), quick(options));
    stop_clock(context);
    return context;
  }

  Memory take(std::size_t bytes) {
    EXPECT_EQ(bytes % Allocator::alignment, 0U);
    if (bytes > largest || next + bytes > capacity) return {};
    lent[next] = bytes;
    return {arena, std::exchange(next, next + bytes)};
  }

  Context owner{quick()};
  Buffer arena{owner, std::vector<float>(capacity / sizeof(float), 7)};
  std::size_t next = 3 * Allocator::alignment;
  std::size_t largest = capacity;
  std::map<std::size_t, std::size_t> lent;
};

TEST_F(Pool, ServesTheSearchAndTheScratchAndGetsAllOfItBack) {
  const std::size_t first = next;
  {
    const Context context = borrower({.disabled_families = {{"direct"}}});
    Auto<Forward<Conv2d>> layer{context, conv};
    {
      const shim::Failing no_buffers{[](std::string_view function, std::size_t) {
        EXPECT_NE(function, "clCreateBuffer");
        return CL_SUCCESS;
      }};
      layer.prepare();
    }
    EXPECT_EQ(layer.report().basis, Basis::zero_time) << layer.report();
    EXPECT_TRUE(solves(context, layer, example_of<Forward<Conv2d>>(conv)));
    ASSERT_EQ(lent.size(), 1U) << "only the scratch is kept";
    EXPECT_GE(lent.begin()->second, context.statistics().scratch_bytes);
  }
  EXPECT_THAT(lent, testing::IsEmpty());
  std::vector<float> outside = arena.read();
  outside.erase(outside.begin() + first / sizeof(float), outside.begin() + next / sizeof(float));
  EXPECT_EQ(std::ranges::count(outside, 7), std::ssize(outside));
}

TEST_F(Pool, ServesTrialsOfEverySizeOfElement) {
  for (const std::string type : {"bfloat16", "int64", "boolean"}) {
    const Report report = verify(borrower(), Problem{"forward pointwise a=70 type=" + type});
    for (const CandidateReport& row : report.candidates)
      EXPECT_EQ(row.outcome, Outcome::verified) << report;
  }
}

TEST_F(Pool, WithNoRoomACandidateThatNeedsNoneIsUsed) {
  largest = 0;
  const Context context = borrower();
  Auto<Forward<Conv2d>> layer{context, conv};
  EXPECT_TRUE(solves(context, layer, example_of<Forward<Conv2d>>(conv)));
  EXPECT_THAT(layer.report().note, HasSubstr("Options::allocator has no room"));
  EXPECT_EQ(context.statistics().scratch_bytes, 0U);
}

TEST_F(Pool, WhatItGivesIsChecked) {
  const auto verifying_with = [&](const std::function<Memory()>& give) {
    return [&, give] {
      const Allocator allocator{[&](cl_context, std::size_t) { return give(); },
                                [](const Memory&) {}};
      return void(verify(Context::adopt(owner.queue(), quick({.allocator = allocator})),
                         Problem{"forward sgd size=9"}));
    };
  };
  const Buffer foreign{Context{quick()}, 1 << 20};
  EXPECT_THAT(verifying_with([&] { return Memory{arena, 4}; }), IsRefused("a multiple of 128"));
  EXPECT_THAT(verifying_with([&] {
                return Memory{arena, capacity};
              }),
              IsRefused("are needed from offset"));
  EXPECT_THAT(verifying_with([&] { return Memory{foreign}; }), IsRefused("another context"));
  EXPECT_THAT(verifying_with([]() -> Memory { throw std::runtime_error{"the pool is dry"}; }),
              Fails(ErrorCode::out_of_memory, "the pool is dry"));
}

TEST(SpareBuffers, AreReusedOnceLetGoAndStayWithinTheirLimit) {
  const Context context{quick()};
  detail::SpareBuffers& spares = state_of(context).runtime.spare_buffers;
  std::vector<std::size_t> created;
  const shim::Failing counting{[&](std::string_view function, std::size_t bytes) {
    if (function == "clCreateBuffer") created.push_back(bytes);
    return CL_SUCCESS;
  }};
  constexpr std::size_t largest = detail::SpareBuffers::largest;
  const auto held = spares.take(1000);
  for (const std::size_t bytes : {900UL, 1024UL, largest + 4, largest + 4}) spares.take(bytes);
  EXPECT_THAT(created, testing::ElementsAre(1024, 1024, largest + 4, largest + 4));

  const long before = shim::references();
  std::vector<std::shared_ptr<const detail::Workspace>> many(20);
  for (auto& each : many) each = spares.take(largest);
  many.clear();
  EXPECT_LE(shim::references() - before, detail::SpareBuffers::most_bytes / largest);
}

TEST(Allocator, NeedsBothFunctions) {
  EXPECT_THAT([] { Context{quick({.allocator = {.release = [](const Memory&) {}}})}; },
              IsRefused("needs both"));
}

}  // namespace
}  // namespace kernpick::test

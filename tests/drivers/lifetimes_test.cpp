#include <malloc.h>

#include <thread>

#include "drivers/shim.hpp"
#include "support/exact.hpp"
#include "support/support.hpp"

namespace kernpick::test {
namespace {

constexpr Dense dense{.batch = 4, .inputs = 8, .outputs = 8, .bias = true};

TEST(Lifetimes, ALayerAndABufferOutliveTheirContextAndReleaseEverything) {
  const long references = shim::references();
  {
    std::optional<Context> context{quick()};
    Auto<Forward<Add>> layer{*context, {1, 2}};
    const Buffer data{*context, std::array{1.0F, 2.0F}};
    context.reset();
    layer.run({data, data, data});
    EXPECT_THAT(data.read(), testing::ElementsAre(2, 4));
    EXPECT_GT(shim::references(), references);
  }
  EXPECT_EQ(shim::references(), references);
}

TEST(Lifetimes, CLBlastLetsGoOfTheContext) {
  const Context owner{quick()};
  const auto references = [&] {
    return detail::query<cl_uint>(clGetContextInfo, owner.context(), CL_CONTEXT_REFERENCE_COUNT);
  };
  const cl_uint before = references();
  {
    const Context context = Context::adopt(
        owner.queue(), {.cache = "off", .disabled_families = std::vector<std::string>{}});
    EXPECT_TRUE(solves(context, Fixed<Forward<Dense>>{context, dense, "clblast"},
                       example_of<Forward<Dense>>(dense)));
  }
  owner.finish();
  // A driver may let go of finished commands a moment later.
  for (int naps = 0; naps < 500 && references() != before; ++naps)
    std::this_thread::sleep_for(10ms);
  EXPECT_EQ(references(), before);
}

TEST(Lifetimes, AHundredThousandStepsLeaveMemoryAndObjectsFlat) {
  const Context context{quick({.search = Search::none})};
  const SquaredLoss loss{dense.batch, dense.outputs};
  const Buffer x{context, random_values(32, 1)}, wanted{context, random_values(32, 2)},
      y{context, 128};
  const Buffer parameters{context, 288}, gradients{context, 288};
  Auto<Forward<Dense>> forward{context, dense};
  Auto<Backward<SquaredLoss>> backward{context, loss};
  Auto<BackpropWeights<Dense>> backprop{context, dense};
  Auto<Forward<Sgd>> sgd{context, {72}};
  const auto train = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::int64_t batch = 1 + step % 4;
      forward.run({.input = x,
                   .weights = parameters,
                   .bias = {parameters, 256},
                   .output = y,
                   .batch = batch});
      backward.run({.input = y, .target = wanted, .grad_input = y, .batch = batch});
      backprop.run({.input = x,
                    .grad_output = y,
                    .grad_weights = gradients,
                    .grad_bias = {gradients, 256},
                    .batch = batch});
      sgd.run({.grad_weights = gradients, .weights = parameters, .learning_rate = 0.1F});
      if (step % 100 == 99) context.finish();
    }
    return std::pair{shim::references(), static_cast<double>(mallinfo2().uordblks)};
  };
  const auto [objects, bytes] = train(1000);
  const auto [later_objects, later_bytes] = train(100'000);
  EXPECT_EQ(later_objects, objects);
  EXPECT_LT(later_bytes - bytes, 200'000) << "that is two bytes a step";
  EXPECT_THAT(y.read(), testing::Each(testing::FloatNear(0, 1e-4)))
      << "it has learnt the four rows";
}

}  // namespace
}  // namespace kernpick::test

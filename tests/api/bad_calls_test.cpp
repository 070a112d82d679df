#include "runtime/opencl.hpp"
#include "support/clock.hpp"
#include "support/exact.hpp"

namespace kernpick::test {
namespace {

using Layer = Forward<Dense>;
constexpr Dense dense{.batch = 4, .inputs = 8, .outputs = 6, .bias = true};

// After each test, nothing has been searched for or written, and the layer still works.
class BadCall : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(context.statistics().programs_compiled, 0);
    EXPECT_THAT(y.read(), testing::Each(7));
    EXPECT_TRUE(solves(context, layer, example_of<Layer>(dense)));
  }

  std::function<void()> call(const Layer::Args& args) {
    return [this, args] { layer.run(args); };
  }

  Context context{quick({.search = Search::none})};
  Auto<Layer> layer{context, dense};
  Buffer x{context, dense.input_bytes()}, w{context, dense.weights_bytes()},
      b{context, dense.bias_bytes()};
  Buffer y{context, std::vector<float>(24, 7)};
};

TEST_F(BadCall, NullOrTooSmallBuffers) {
  EXPECT_THAT(call({x, {}, b, y}), IsRefused("forward dense batch=4 inputs=8 outputs=6 bias=true: "
                                             ".weights is null, and 192 bytes are needed"));
  EXPECT_THAT(call({x, w, {}, y}), IsRefused(".bias is null"));
  EXPECT_THAT(call({b, w, b, y}),
              IsRefused(".input is too small: its buffer has 24 bytes, and 128 are needed"));
  EXPECT_THAT(call({x, w, b, y, 5}), IsRefused(".input is too small"));
}

TEST_F(BadCall, BadOffsets) {
  EXPECT_THAT(call({x, w, b, {y, 4}}), IsRefused(".output is too small"));
  EXPECT_THAT(call({x, w, b, {y, SIZE_MAX - 3}}), IsRefused(".output is too small"));
  EXPECT_THAT(call({x, w, {w, 2}, y}), IsRefused(".bias has offset 2, and a multiple of 4"));
}

TEST_F(BadCall, BadBatches) {
  EXPECT_THAT(call({x, w, b, y, -1}), IsRefused("batch is -1"));
  EXPECT_THAT(call({x, w, b, y, 1 << 28}), IsRefused("input is too large"));
  EXPECT_THAT(call({x, w, b, y, INT64_MAX}), IsRefused("less than 2^31"));
}

TEST_F(BadCall, BuffersOfTheWrongKind) {
  const Buffer foreign{Context{quick()}, dense.input_bytes()};
  EXPECT_THAT(call({foreign, w, b, y}), IsRefused(".input is a buffer of another context"));
  const auto read_only = detail::create("allocating", clCreateBuffer, context.context(),
                                        CL_MEM_READ_ONLY, y.bytes(), nullptr);
  EXPECT_THAT(call({x, w, b, read_only.get()}), IsRefused(".output is a read-only buffer"));
}

TEST_F(BadCall, DoublesWhereFloatsAreRead) {
  std::vector<double> doubles(32, 0.5);
  Buffer given{context, doubles};
  const auto is_refused = IsRefused(".input was uploaded as double, and float is needed");
  EXPECT_THAT(call({given, w, b, y}), is_refused);
  given.write(std::vector<float>(32));
  given.write_async(doubles).wait();
  EXPECT_THAT(call({given, w, b, y}), is_refused);
  const Buffer wrapped = Buffer::wrap(context, doubles);
  EXPECT_THAT(call({wrapped, w, b, y}), is_refused);
}

TEST_F(BadCall, LabelsOf64Bits) {
  const Buffer labels{context, std::vector<std::int64_t>{2, 0, 1}};
  Auto<Forward<SoftmaxCrossEntropy>> loss{context, {3, 3}};
  EXPECT_THAT(([&] {
                loss.run({x, labels, y});
              }),
              IsRefused(".labels was uploaded as std::int64_t, and std::int32_t is needed"));
}

TEST_F(BadCall, NoLearningRate) {
  Auto<Forward<Sgd>> sgd{context, {24}};
  EXPECT_THAT(([&] { sgd.run({.grad_weights = x, .weights = y}); }),
              IsRefused(".learning_rate is needed"));
}

TEST_F(BadCall, OverlappingTensors) {
  const Buffer both{context, 1024};
  EXPECT_THAT(call({x, w, b, x}), IsRefused(".output overlaps .input"));
  EXPECT_THAT(call({both, w, b, {both, x.bytes() - 4}}), IsRefused(".output overlaps .input"));
  const cl_buffer_region region{0, 512};
  const auto part = detail::create("slicing", clCreateSubBuffer, both.mem(), CL_MEM_READ_WRITE,
                                   CL_BUFFER_CREATE_TYPE_REGION, &region);
  EXPECT_THAT(call({x, both, b, part.get()}), IsRefused(".output overlaps .weights"));

  Auto<Forward<Activate>> relu{context, {1, 16, Activation::relu}};
  EXPECT_THAT(([&] { relu.run({both, {both, 4}}); }), IsRefused("apart or exactly the same"));
}

TEST_F(BadCall, ArgumentsThatContradictTheDescriptor) {
  Auto<Layer> without_bias{context, {4, 8, 6}};
  EXPECT_THAT(([&] { without_bias.run({x, w, b, y}); }), IsRefused(".bias is given"));
  Auto<Backward<Dense>> fused{context, {4, 8, 6, true, Activation::relu}};
  EXPECT_THAT(([&] { fused.run({y, w, x}); }), IsRefused(".output is null"));
}

TEST_F(BadCall, AnUnknownCandidate) {
  EXPECT_THAT([&] { Fixed<Layer>(context, dense, "magic"); },
              IsRefused("there is no candidate \"magic\"; the list has"));
}

TEST_F(BadCall, BadAdditions) {
  const auto adding = [&](const std::string& name) {
    return [&, name] { layer.add(name, std::make_unique<Custom<Layer>>([](const auto&) {})); };
  };
  adding("mine")();
  for (const char* name : {"", "mine", "reference"}) {
    EXPECT_THAT(adding(name), IsRefused("needs a name that no other candidate has"));
  }
  EXPECT_THAT([&] { layer.add("null", nullptr); }, IsRefused("a null candidate"));
}

TEST(Call, AddComesBeforeTheFirstRun) {
  Auto<Layer> layer{Context{quick({.search = Search::none})}, dense};
  layer.prepare();
  EXPECT_THAT([&] { layer.add("late", std::make_unique<Custom<Layer>>([](const auto&) {})); },
              IsRefused("call it before the first run"));
}

TEST(Call, ALearningRateMayBeZero) {
  const Context context{quick({.search = Search::none})};
  const Buffer all{context, std::vector<float>{2, 3, 0}};
  Auto<Forward<Sgd>> sgd{context, {1, 0.5F}};
  for (const float rate : {0.0F, -0.0F}) sgd.run({all, {all, 4}, {all, 8}, rate});
  EXPECT_THAT(all.read(), testing::ElementsAre(2, 3, 3));
}

TEST(Call, ABufferOfDoublesIsStillGoodAsBytes) {
  const Context context{quick({.search = Search::none})};
  Auto<Forward<Add>> add{context, {1, 2}};
  const Buffer floats{context, std::vector<float>{1, 2}}, sum{context, floats.bytes()};
  const auto added_to_floats = [&](const Memory& other) {
    add.run({floats, other, sum});
    return sum.read();
  };
  const std::vector<double> one{1}, three{1, 1, 1};  // as floats, 1 is 0 and 1.875

  const Buffer zeros{context, std::vector<double>(1)};
  EXPECT_THAT(added_to_floats(zeros), testing::ElementsAre(1, 2));
  const Buffer result{context, one};
  add.run({floats, floats, result});
  EXPECT_THAT(added_to_floats(result), testing::ElementsAre(3, 6));
  Buffer mixed{context, three};
  mixed.write(floats.read());
  mixed.write(one, 16);
  EXPECT_THAT(added_to_floats(mixed), testing::ElementsAre(2, 4));
  Buffer mapped{context, one};
  mapped.map()[0] = 5;
  EXPECT_THAT(added_to_floats(mapped), testing::ElementsAre(6, 3.875F));
  const Buffer for_own_kernels{context, one};
  EXPECT_THAT(added_to_floats(for_own_kernels.mem()), testing::ElementsAre(1, 3.875F));
}

TEST(Call, BatchNormOfOneValueRunsInInferenceAlone) {
  const Context context{quick()};
  const Buffer input{context, std::vector<float>{5, 7}}, mean{context, std::vector<float>{1, 1}},
      variance{context, std::vector<float>{4, 9}}, output{context, input.bytes()};
  Auto<Forward<BatchNorm>> norm{context, {.batch = 1, .channels = 2}};
  BatchNorm::ForwardArgs args{
      .input = input, .running_mean = mean, .running_variance = variance, .output = output};
  EXPECT_THAT([&] { norm.run(args); }, IsRefused("training needs at least two"));
  args.training = false;
  norm.run(args);
  EXPECT_THAT(output.read(), testing::Each(testing::FloatNear(2, 1e-5)));
  // The search checked its candidates in inference too, and so did not fall back.
  EXPECT_NE(norm.report().selected, "reference") << norm.report();
}

TEST(Call, TensorsMayLieSideBySideInOneBuffer) {
  const Context context{quick({.search = Search::none})};
  const Buffer all{context, std::vector<float>{2, 3, 4, 5, 10, 0, -1}};
  Auto<Layer>{context, {1, 2, 1, true}}.run({all, {all, 8}, {all, 16}, {all, 20}});
  EXPECT_THAT(all.read(), testing::ElementsAre(2, 3, 4, 5, 10, 33, -1));
}

TEST(BadArguments, ThatChangeFromCallToCall) {
  const Context context{quick()};
  const Buffer all{context, 4000};
  const auto at = [&](std::size_t element) { return Memory{all, element * sizeof(float)}; };
  const MatrixStrides halves{.row = 8};
  Auto<Backward<MatMul>> product{context, {1, 4, 4, 4, false, false, 1, halves, halves}};
  MatMul::BackwardArgs args{at(0), at(100), at(104), at(200), at(203)};
  EXPECT_THAT([&] { product.run(args); }, IsRefused(".grad_a overlaps .grad_b"));
  args.grad_b = at(205);
  EXPECT_THAT([&] { product.run(args); }, IsRefused(".grad_a overlaps .grad_b"));
  args.k = 5;
  EXPECT_THAT([&] { product.run(args); }, IsRefused(".k is 5, and at most the descriptor's 4"));
  EXPECT_THAT([&] { product.run({at(0), at(100), at(104)}); }, IsRefused("one at least is needed"));
  EXPECT_THAT([&] { product.run({.grad_output = at(0), .grad_a = at(200)}); },
              IsRefused(".b is null"));

  Auto<Forward<Adam>> adam{context, {4}};
  EXPECT_THAT([&] { adam.run({at(0), at(4), at(8), at(12)}); }, IsRefused("steps count from 1"));

  Auto<Forward<BatchNorm>> norm{context, {2, 4}};
  BatchNorm::ForwardArgs given{
      .input = at(0), .weights = at(8), .bias = at(12), .output = at(16), .training = false};
  EXPECT_THAT([&] { norm.run(given); }, IsRefused(".running_mean is null"));
  given.training = true;
  given.running_mean = at(30);
  EXPECT_THAT([&] { norm.run(given); }, IsRefused(".running_variance is null"));
  EXPECT_EQ(context.statistics().candidates_tried, 0);
}

}  // namespace
}  // namespace kernpick::test

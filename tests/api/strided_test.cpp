// What the operations on the strided core refuse and report. Their results are held to PyTorch's
// elsewhere.
#include "support/support.hpp"

namespace kernpick::test {
namespace {

using testing::ElementsAre;
using Function = Pointwise::Function;

std::function<void()> reading(const std::string& text) {
  return [text] { std::ignore = Problem{"forward " + text}; };
}

TEST(StridedProblems, KeepTheirText) {
  const Pointwise op{.function = Function::where,
                     .a = {{2, 1}},
                     .b = {{2, 3}, {1, 2}, DataType::int32},
                     .type = DataType::int64};
  const std::string text =
      "forward pointwise function=where a=2x1 b=2x3 b_strides=1x2 b_type=int32 type=int64";
  EXPECT_EQ(Problem::of<Forward<Pointwise>>(op).text(), text);
  EXPECT_EQ(Problem{text}.text(), text);
  EXPECT_THAT(op.output_sizes(), ElementsAre(2, 3));
  EXPECT_EQ(op.output_bytes(), 48);
}

TEST(StridedProblems, HaveResultsOfPyTorchsTypes) {
  const Strided flags{.sizes = {2, 3}, .type = DataType::boolean};
  EXPECT_EQ((Pointwise{.function = Function::less, .a = {{5}}}.output_bytes()), 5);
  EXPECT_EQ(
      (Pointwise{.function = Function::exp, .a = {{5}}, .type = DataType::int64}.output_bytes()),
      20);
  EXPECT_EQ((Reduce{.input = flags, .axes = {-1}}.output_bytes()), 16);
  EXPECT_EQ((Reduce{.function = Reduce::Function::any, .input = flags}.output_bytes()), 1);
  EXPECT_EQ((Scan{.input = flags}.output_bytes()), 48);
  EXPECT_THAT((Gather{.input = {{7, 3}}, .indices = {{2, 1}}}.output_sizes()), ElementsAre(2, 3));
}

TEST(StridedProblems, AreRefusedWithTheCause) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"pointwise function=add a=2x3 b=2", "the sizes 2x3 and 2 do not broadcast"},
           {"pointwise a=2x3 output=3", "output has the sizes 3, and 2x3 are needed"},
           {"pointwise a=2x3 output_strides=1x1", "the strides of output make it overlap itself"},
           {"pointwise a=2x3 output_strides=0x1", "overlap itself"},
           {"pointwise a=2x3 a_strides=3", "a has 2 axes and 1 strides"},
           {"pointwise a=2x3 a_strides=-3x1", "a_strides is -3, and at least 0 is needed"},
           {"pointwise a=2x0", "a is 0, and at least 1 is needed"},
           {"pointwise a=2xx3", "expected whole numbers such as 2x3x4"},
           {"pointwise a=1x1x1x1x1x1x1x1x1", "a has 9 axes, and at most 8 are allowed"},
           {"pointwise a=65536x65536", "a is too large"},
           {"pointwise", "the output needs some"},
           {"pointwise function=plus a=2", "expected one of copy, negate"},
           {"pointwise function=exp a=2 b=2", "exp takes no operand b"},
           {"pointwise function=bitwise_or a=2", "bitwise_or takes no floating-point type"},
           {"pointwise function=exp a=2 output_type=int32 type=int32",
            "exp needs a floating-point type"},
           {"reduce input=2x3 axes=2", "there is no axis 2 in the sizes 2x3"},
           {"reduce input=2x3 axes=1x-1", "axes has -1 twice"},
           {"reduce function=argmax input=2 output_type=float32", "int32 or int64 is needed"},
           {"scan input=2 axis=-2", "there is no axis -2"},
           {"gather input=2x3 indices=4", "both need as many"},
           {"gather input=2x3 indices=4x2", "do not broadcast"},
           {"scatter input=4x3 indices=4x1 output=2x1",
            "output has the sizes 2x1, and 2x3 are needed"},
           {"embedding batch=1 vocabulary=4 size=2 padding_index=4", "padding_index is 4"},
           {"random output=4 type=int32", "the type is int32"}})
    EXPECT_THAT(reading(text), IsRefused(cause));
}

class StridedCalls : public testing::Test {
 protected:
  Context context{quick()};
  Buffer x{context, std::vector<float>{1, 2, 3, 4}};
};

TEST_F(StridedCalls, RunInPlaceOnlyWithTheSameStrides) {
  run<Forward<Pointwise>>(context, {.function = Function::multiply, .a = {{2, 2}}},
                          {.a = x, .output = x, .b_value = 2});
  EXPECT_THAT(x.read(), ElementsAre(2, 4, 6, 8));
  const auto transpose = [&] {
    run<Forward<Pointwise>>(context, {.a = {{2, 2}, {1, 2}}}, {.a = x, .output = x});
  };
  EXPECT_THAT(transpose, IsRefused(".output overlaps .a"));
}

TEST_F(StridedCalls, RefuseAConstantThatIntegersCannotHold) {
  Fixed<Forward<Pointwise>> fill{context, {.output = {{2}}, .type = DataType::int64}, "strided"};
  EXPECT_THAT([&] { fill.run({.output = x, .a_value = 2.5}); }, IsRefused(".a_value is 2.5"));
  fill.run({.output = x, .a_value = INT64_MIN + 1});
  EXPECT_THAT(x.read<std::int64_t>(), testing::Each(INT64_MIN + 1));
}

TEST_F(StridedCalls, ReportAnIndexOutOfRangeOnceAndTouchNothingElse) {
  const Embedding op{.batch = 3, .vocabulary = 2, .size = 2, .indices_type = DataType::int64};
  const Buffer indices{context, std::vector<std::int64_t>{1, std::int64_t{1} << 32, 0}};
  const Buffer negative{context, std::vector<std::int64_t>{1, -1, 1}};
  for (const char* candidate : {"strided", "reference"}) {
    const Buffer output{context, std::vector<float>(6, 7)},
        gradient{context, std::vector<float>(8, 7)};
    Fixed<Forward<Embedding>>{context, op, candidate}.run({indices, x, output});
    EXPECT_THAT([&] { context.finish(); }, IsRefused("index 4294967296 for an axis of size 2"));
    EXPECT_THAT(output.read(), ElementsAre(3, 4, 0, 0, 1, 2));

    Fixed<BackpropWeights<Embedding>>{context, op, candidate}.run(
        {negative, output, {gradient, 8}});
    EXPECT_THAT([&] { std::ignore = gradient.read(); }, IsRefused("the index -1"));
    EXPECT_THAT(gradient.read(), ElementsAre(7, 7, 0, 0, 4, 6, 7, 7));
  }
}

TEST_F(StridedCalls, KeepABadIndexThroughALaterSearch) {
  const Buffer indices{context, std::vector<std::int64_t>{4}}, output{context, 4};
  run<Forward<Gather>>(context, {.input = {{4}}, .indices = {{1}}}, {x, indices, output});
  run<Forward<Reduce>>(context, {.input = {{4}}}, {x, output});
  EXPECT_THAT([&] { context.finish(); }, IsRefused("the index 4"));
  EXPECT_THAT(output.read(), ElementsAre(10));
}

}  // namespace
}  // namespace kernpick::test

#include <bit>
#include <cmath>

#include "support/example.hpp"
#include "support/support.hpp"

namespace kernpick::test {
namespace {

using testing::ElementsAre;

constexpr auto bfloat16 = DataType::bfloat16, float16 = DataType::float16;

int bits_of(float number, DataType type) {
  const std::vector<std::byte> bytes = encode({&number, 1}, type);
  return std::bit_cast<std::uint16_t>(std::array{bytes.at(0), bytes.at(1)});
}

TEST(Encoding, RoundsToNearestEven) {
  for (const auto& [number, in_float16, in_bfloat16] :
       std::initializer_list<std::tuple<float, int, int>>{{1, 0x3c00, 0x3f80},
                                                          {-0.0F, 0x8000, 0x8000},
                                                          {1 + 0x1p-11F, 0x3c00, 0x3f80},
                                                          {1 + 0x3p-11F, 0x3c02, 0x3f80},
                                                          {1 + 0x1p-8F, 0x3c04, 0x3f80},
                                                          {1 + 0x3p-8F, 0x3c0c, 0x3f82},
                                                          {65519, 0x7bff, 0x4780},
                                                          {65520, 0x7c00, 0x4780},
                                                          {0x3p-25F, 0x0002, 0x33c0},
                                                          {-INFINITY, 0xfc00, 0xff80}}) {
    EXPECT_EQ(bits_of(number, float16), in_float16) << number;
    EXPECT_EQ(bits_of(number, bfloat16), in_bfloat16) << number;
  }
}

TEST(Encoding, KeepsEveryValue) {
  for (const DataType type : {float16, bfloat16}) {
    for (int each = 0; each < 1 << 16; ++each) {
      const auto bits = static_cast<std::uint16_t>(each);
      const float number = decode(std::as_bytes(std::span{&bits, 1}), type).at(0);
      if (std::isnan(number)) {
        ASSERT_TRUE(std::isnan(rounded({&number, 1}, type).at(0))) << each;
      } else {
        ASSERT_EQ(bits_of(number, type), each);
      }
    }
  }
}

TEST(Encoding, RefusesOtherTypesAndBrokenElements) {
  EXPECT_THAT([] { return encode({}, DataType::int32); }, IsRefused("type is int32"));
  EXPECT_THAT([] { return decode(std::vector<std::byte>(3), float16); }, IsRefused("3 bytes"));
}

TEST(Types, AreInTheProblemsTextAndTheSizes) {
  const Conv2d conv{.batch = 2,
                    .in_channels = 3,
                    .out_channels = 4,
                    .input = 5,
                    .filter = 1,
                    .bias = true,
                    .type = bfloat16,
                    .layout = Layout::nhwc,
                    .weights_type = DataType::float32};
  EXPECT_EQ(
      Problem::of<Forward<Conv2d>>(conv),
      Problem{"forward conv2d batch=2 in_channels=3 out_channels=4 input=5 filter=1 bias=true "
              "weights_type=float32 layout=NHWC type=bfloat16"});
  EXPECT_THAT(testing::PrintToString(conv),
              testing::EndsWith("type=bfloat16 layout=nhwc weights_type=float32"));
  EXPECT_EQ(conv.input_bytes(), 2U * 2 * 3 * 25);
  EXPECT_EQ(conv.weights_bytes(), 4U * 12);
  EXPECT_EQ(conv.bias_bytes(), 4U * 4);
  EXPECT_EQ((BatchNorm{.batch = 2, .channels = 3, .type = float16}.weights_bytes()), 12U);
  EXPECT_EQ((SquaredLoss{2, 3, float16}.loss_bytes()), 4U);
  EXPECT_EQ((Sgd{.size = 3, .type = float16}.weights_bytes()), 12U);
}

TEST(Types, ThatAnOperationLacksAreRefused) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"add batch=1 size=1 type=int32", "type is int32, and float32, float16 or bfloat16"},
           {"add batch=1 size=1 type=half", "expected float32, float16 or bfloat16"},
           {"add batch=1 size=1 layout=nhwc", "add has the fields batch, size, type"},
           {"batch_norm batch=2 channels=1 layout=hwcn", "expected nchw or nhwc"},
           {"dense batch=1 inputs=1 outputs=1 type=float16 weights_type=bfloat16",
            "weights_type is bfloat16, and the type (float16) or float32"},
           {"update_loss_scale backoff=2", "backoff is 2"}}) {
    EXPECT_THAT([words = text] { Problem{std::string{"forward "} + words}; }, IsRefused(cause));
  }
  EXPECT_THAT([] { Problem{"backward batch_norm batch=2 channels=1 activation=gelu"}; },
              IsRefused("cannot be fused"));
}

TEST(Types, AnOffsetIsAMultipleOfTheElement) {
  const Context context{quick()};
  const Buffer x{context, encode(std::array{1.0F, 2.0F, 3.0F}, float16)};
  Fixed<Forward<Add>> add{context, {1, 1, float16}, "reference"};
  EXPECT_THAT(
      [&] {
        add.run({{x, 1}, x, {x, 4}});
      },
      IsRefused(".a has offset 1, and a multiple of 2 bytes"));
  add.run({{x, 2}, {x, 4}, x});
  EXPECT_THAT(decode(x.read<std::byte>(), float16), ElementsAre(5, 2, 3));
}

TEST(Types, AnEmptyCallClearsGradientsAtAnOddOffset) {
  const Context context{quick()};
  const Buffer gradients{context, encode(std::vector(4, 1.0F), bfloat16)};
  Auto<BackpropWeights<Dense>> layer{context,
                                     {.batch = 1, .inputs = 1, .outputs = 2, .type = bfloat16}};
  layer.run({.grad_weights = {gradients, 2}, .batch = 0});
  EXPECT_THAT(decode(gradients.read<std::byte>(), bfloat16), ElementsAre(1, 0, 0, 1));
}

TEST(LossScaling, ItsTensorsGoWithTheDescriptorsFlag) {
  const Context context{quick()};
  const Buffer gradients{context, 4}, weights{context, 4}, scale{context, 4};
  Sgd::ForwardArgs args{.grad_weights = gradients, .weights = weights, .learning_rate = 1};
  EXPECT_THAT([&] { run<Forward<Sgd>>(context, {.size = 1, .loss_scaling = true}, args); },
              IsRefused(".loss_scale is null"));
  args.loss_scale = scale;
  EXPECT_THAT([&] { run<Forward<Sgd>>(context, {.size = 1}, args); },
              IsRefused(".loss_scale is given, but the descriptor does not ask for it"));
}

}  // namespace
}  // namespace kernpick::test

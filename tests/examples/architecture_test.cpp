#include "training/architecture.hpp"

#include <gmock/gmock.h>

#include "fails_with.hpp"
#include "training/notation.hpp"

namespace training {
namespace {

namespace kp = kernpick;
using kp::Activation;

std::vector<LayerKind> kinds(std::string_view notation) {
  std::vector<LayerKind> result;
  for (const Term& term : parse_notation(notation)) result.push_back(term.kind);
  return result;
}

Architecture on_mnist(std::string_view notation) {
  return make_architecture(notation, {.image = 28}, 16);
}

auto building(std::string_view notation) {
  return [notation] { on_mnist(notation); };
}

TEST(Notation, ReadsEveryKindOfLayer) {
  EXPECT_EQ(kinds("8c5z-relu-mp2-16c3-elu-150n-tanh-sigmoid-linear"),
            (std::vector<LayerKind>{Convolution{8, 5, true}, Activation::relu, MaxPooling{2},
                                    Convolution{16, 3, false}, Activation::elu, FullyConnected{150},
                                    Activation::tanh, Activation::sigmoid, Activation::none}));
}

TEST(Notation, IgnoresLetterCase) {
  EXPECT_EQ(kinds("MP3-300C6Z-RELU-5N"), kinds("mp3-300c6z-relu-5n"));
}

TEST(Notation, WritesRepeatsOut) {
  EXPECT_EQ(kinds("2*(4c3z-relu)-3*9n-10n"), kinds("4c3z-relu-4c3z-relu-9n-9n-9n-10n"));
}

TEST(Notation, NamesTheColumnOfAMistake) {
  EXPECT_THAT(building("8c5z-rleu-10n"), FailsWith("8c5z-rleu-10n", "column 6:", "\"rleu\""));
  EXPECT_THAT(building(""), FailsWith("column 1:", "expected a layer"));
  EXPECT_THAT(building("10n-"), FailsWith("column 5:", "expected a layer"));
  EXPECT_THAT(building("8c-10n"), FailsWith("column 1:", "\"8c\""));
  EXPECT_THAT(building("mpN-10n"), FailsWith("column 1:", "\"mpN\""));
  EXPECT_THAT(building("8c0-10n"), FailsWith("column 3:", "at least 1"));
  EXPECT_THAT(building("mp99999999999"), FailsWith("column 3:", "too large"));
  EXPECT_THAT(building("2*(9n-relu"), FailsWith("column 11:", "\")\""));
  EXPECT_THAT(building("9n)-10n"), FailsWith("column 3:", "the end"));
  EXPECT_THAT(building("9n-2000000000*relu"), FailsWith("column 4:", "at most 1000 layers"));
}

TEST(Architecture, AnAddReadsWhatItsForkKept) {
  const Architecture net = on_mnist("4c3-fork-relu-4c3z-bn-add-gap-10n");
  EXPECT_THAT(net.shortcuts, testing::ElementsAre(testing::Pair(4, 1)));
  EXPECT_TRUE(std::holds_alternative<kp::Activate>(net.layers[1])) << "the fork would see it fused";
  EXPECT_THAT(building("9n-add"), FailsWith("column 4:", "no fork"));
  EXPECT_THAT(building("9n-fork-8n-add"), FailsWith("column 12:", "its fork has 9x1x1"));
  EXPECT_THAT(building("9n-fork-8n"), FailsWith("an add for each fork"));
}

TEST(Architecture, SizesEachLayerAndFusesActivations) {
  const Architecture net = on_mnist("8c5z-relu-mp3-150n-tanh-10n");
  EXPECT_EQ(net.layers, (std::vector<Layer>{
                            kp::Conv2d{.batch = 16,
                                       .in_channels = 1,
                                       .out_channels = 8,
                                       .input = 28,
                                       .filter = 5,
                                       .padding = 2,
                                       .bias = true,
                                       .activation = Activation::relu},
                            kp::MaxPool2d{.batch = 16, .channels = 8, .input = 28, .window = 3},
                            kp::Dense{.batch = 16,
                                      .inputs = 8 * 9 * 9,
                                      .outputs = 150,
                                      .bias = true,
                                      .activation = Activation::tanh},
                            kp::Dense{.batch = 16, .inputs = 150, .outputs = 10, .bias = true}}));
  EXPECT_EQ(net.output.elements(), 10);
  EXPECT_EQ(parameter_count(net), 8 * (25 + 1) + 150 * (648 + 1) + 10 * (150 + 1));
}

TEST(Architecture, GivesOtherActivationsALayerOfTheirOwn) {
  const Architecture net = on_mnist("mp2-linear-relu-5n-elu-tanh");
  ASSERT_EQ(net.layers.size(), 4);
  EXPECT_EQ(net.layers[1], Layer(kp::Activate{16, 14 * 14, Activation::relu}));
  EXPECT_EQ(net.layers[3], Layer(kp::Activate{16, 5, Activation::tanh}));
}

TEST(Architecture, NamesTheLayerThatDoesNotFit) {
  EXPECT_THAT(building("8c5-mp8-4c5-10n"), FailsWith("column 9:", "8x3x3 input"));
  EXPECT_THAT(building("mp29-10n"), FailsWith("column 1:", "1x28x28 input"));
  EXPECT_THAT(building("99999n-99999n"), FailsWith("column 8:", "99999x1x1 input"));
}

TEST(Architecture, NeedsSomethingToLearn) {
  EXPECT_THAT(building("mp2-relu"), FailsWith("a layer with weights"));
}

}  // namespace
}  // namespace training

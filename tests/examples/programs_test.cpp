// The example programs, run as a user runs them.
#include <gmock/gmock.h>

#include <regex>
#include <string>

#include "idx_folder.hpp"
#include "shell.hpp"

namespace training {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Result run(const std::string& name, const std::string& arguments = "") {
  return shell(program(name) + arguments);
}

Result train_mnist(const std::string& arguments) {
  const IdxFolder folder;
  return run("train_mnist", "--data '" + folder.path().string() + "' " + arguments);
}

TEST(OneLayer, PrintsItsReportAndTheRightResult) {
  const Result result = run("one_layer");
  EXPECT_TRUE(result.succeeded);
  EXPECT_THAT(result.output, HasSubstr("forward conv2d"));
  EXPECT_THAT(result.output, HasSubstr("\ny[0] = 36\n"));
}

TEST(OwnQueue, FindsThePlane) {
  EXPECT_EQ(run("own_queue").output, "weights 2 and -3, bias 0.5\n");
}

TEST(FromC, FindsThePlane) { EXPECT_EQ(run("from_c").output, "weights 2 and -3, bias 1\n"); }

TEST(TrainMnist, PrintsThePicksAndALineForEachEpoch) {
  const Result result = train_mnist("--net 4n --epochs 8 --batch 16 --seed 5");
  EXPECT_TRUE(result.succeeded);
  EXPECT_THAT(result.output, ContainsRegex("\ndense +[a-z]+ +[a-z]+ +[0-9.]+ +[0-9.]+x\n"));
  EXPECT_THAT(result.output, ContainsRegex("first step done [0-9.]+ s"));
  EXPECT_THAT(result.output,
              ContainsRegex("epoch 8/8  [0-9.]+ s  loss 0\\.[0-9]{9,}  test accuracy 1\\.0000\n"));
  EXPECT_THAT(result.output, testing::Not(HasSubstr("\r"))) << "progress is for terminals";
}

TEST(TrainMlp, LearnsAClassThatNoLineDivides) {
  const Result result = run("train_mlp", "--rows 20000 --batch 100 --epochs 4");
  EXPECT_TRUE(result.succeeded);
  EXPECT_THAT(result.output, ContainsRegex("epoch 4/4 [^\n]* test accuracy 0\\.9"));
}

TEST(TrainResnet, HasShortcutsAndBatchNormalisation) {
  EXPECT_THAT(run("train_resnet", "--help").output, HasSubstr("fork-32c3z-bn-relu-32c3z-bn-add"));
  const IdxFolder folder;
  const Result result = run("train_resnet", "--data '" + folder.path().string() +
                                                "' --batch 8 --net 8n-fork-bn-relu-8n-add-4n");
  EXPECT_THAT(result.output, HasSubstr("test accuracy 1.0000"));
}

TEST(TrainMnist, LearnsInFloat16WithAScaledLoss) {
  const Result result = train_mnist("--net 4n --epochs 12 --batch 16 --type float16 --layout nhwc");
  EXPECT_THAT(result.output, HasSubstr("find_overflow"));
  EXPECT_THAT(result.output, ContainsRegex("epoch 12/12 [^\n]* test accuracy 1\\.0000\n"));
}

TEST(Attention, ItsGradientIsRightAtEachLengthWithOneSearch) {
  const Result result = run("attention");
  EXPECT_TRUE(result.succeeded);
  EXPECT_TRUE(std::regex_search(
      result.output,
      std::regex{
          "length 128: .*, ([0-9]+) candidates.* = 1\nlength 77: .*, \\1 candidates.* = 1\n"}))
      << result.output;
}

TEST(TrainMnist, FailsWithAMessageOnBadInput) {
  for (const auto& [arguments, message] : {std::pair{"--net 4n-rleu", "column 4"},
                                           {"--net 3n", "has label 3"},
                                           {"--epochs 0", "--epochs"},
                                           {"--batch -1", "--batch"},
                                           {"--type half", "--type"},
                                           {"--seed many", "--seed"}}) {
    const Result result = train_mnist(arguments);
    EXPECT_FALSE(result.succeeded) << arguments;
    EXPECT_THAT(result.output, HasSubstr(message));
  }
}

}  // namespace
}  // namespace training

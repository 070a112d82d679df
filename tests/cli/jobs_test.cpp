#include "cli/jobs.hpp"

#include <gmock/gmock.h>

#include <set>

#include <kernpick/error.hpp>

#include "folder.hpp"

namespace kernpick::cli {
namespace {

using testing::FieldsAre;
using Jobs = InFolder;

TEST_F(Jobs, TextsMayBeQuotedOrNotAndMixedWithFiles) {
  const auto jobs = read_jobs({"forward", "sgd", "size=5", "momentum=0.5",  //
                               "backward dense batch=1 inputs=2 outputs=3",
                               save("rate=0.1.csv", "batch,m,n,k\n1,2,3,4\n"),  //
                               "forward sgd", "size=6", "Forward", "SGD", "size=7"});
  ASSERT_EQ(jobs.size(), 5);
  EXPECT_EQ(jobs[0].problem, Problem{"forward sgd size=5 momentum=0.5"});
  EXPECT_EQ(jobs[1].problem, Problem{"backward dense batch=1 inputs=2 outputs=3"});
  EXPECT_EQ(jobs[2].problem, Problem{"forward matmul batch=1 m=2 n=3 k=4"});
  EXPECT_EQ(jobs[3].problem, Problem{"forward sgd size=6"});
}

TEST_F(Jobs, AConvolutionRowGivesThreeDirectionsAtADividedBatch) {
  const auto jobs =
      read_jobs({save("shapes.txt", "name,n,c,h,w,k,r,s\na,64,2,8,8,4,3,3\nb,3,2,8,8,4,3,3")}, 16);
  const std::string rest = " in_channels=2 out_channels=4 input=8 filter=3";
  ASSERT_EQ(jobs.size(), 6);
  EXPECT_EQ(jobs[0].problem, Problem{"forward conv2d batch=4" + rest});
  EXPECT_EQ(jobs[1].problem, Problem{"backward conv2d batch=4" + rest});
  EXPECT_EQ(jobs[5].problem, Problem{"backprop_weights conv2d batch=1" + rest});
  EXPECT_EQ(jobs[5].name, "b");
}

TEST_F(Jobs, ARowOfProblemsGivesOneJobAtADividedBatch) {
  const std::string file = save("net.csv",
                                "name,count,problem\n"
                                "fc,12,backward dense inputs=2 batch=64 outputs=3\n"
                                "scores,,forward matmul m=2 n=2 k=2 a_strides.batch=64 batch=3\n"
                                ",2,forward sgd size=64\n");
  const auto jobs = read_jobs({file}, 16);
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_THAT(jobs[0],
              FieldsAre("fc", Problem{"backward dense batch=4 inputs=2 outputs=3"}, 12, file));
  EXPECT_THAT(jobs[1],
              FieldsAre("scores", Problem{"forward matmul batch=1 m=2 n=2 k=2 a_strides.batch=64"},
                        1, file));
  EXPECT_THAT(jobs[2], FieldsAre("line 4", Problem{"forward sgd size=64"}, 2, file));
}

TEST_F(Jobs, AFileOfProblemsNeedsOnlyThatColumn) {
  for (const char* text : {"problem\nforward sgd size=5",
                           "Name,Our network\r\n\r\n Problem \r\n\"forward sgd size=5\"\r\n",
                           "Problem;Notes\nforward sgd size=5;slow, so far\n"}) {
    EXPECT_THAT(read_jobs({save("net.csv", text)}),
                testing::ElementsAre(FieldsAre(testing::_, Problem{"forward sgd size=5"}, 1, "")));
  }
}

TEST_F(Jobs, AMistakeInAFileOfProblemsIsNamedWithItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"a,1,forward sgd sise=5", "net.csv, line 3: in the problem \"forward sgd sise=5\""},
      {"a,1,", "net.csv, line 3: in the problem \"\""},
      {"a,1.5,forward sgd size=5", "line 3, column 2 (count): expected a whole number"},
      {"Total,7,", "line 3: expected a shape, found a row of totals"},
  };
  for (const auto& [row, cause] : cases) {
    const std::string file = save("net.csv", "name,count,problem\na,1,forward sgd size=5\n" + row);
    EXPECT_THAT([&] { return read_jobs({file}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

TEST_F(Jobs, AMistypedDirectionIsNamed) {
  EXPECT_THAT(
      [] {
        return read_jobs({"forward sgd size=5", "forwrd sgd size=6"});
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("forwrd")));
}

TEST_F(Jobs, TheQuickSetHasEveryOperationAndDirection) {
  std::set<std::string> kinds;
  for (const Job& job : quick_set()) {
    const std::string& text = job.problem.text();
    kinds.insert(text.substr(0, text.rfind(' ', text.find('='))));
  }
  EXPECT_THAT(kinds,
              testing::IsSupersetOf({"forward conv2d", "backward conv2d", "backprop_weights conv2d",
                                     "forward conv_transpose2d", "backward conv_transpose2d",
                                     "backprop_weights conv_transpose2d", "forward dense",
                                     "backward dense", "backprop_weights dense", "forward matmul",
                                     "forward activate", "backward activate", "forward max_pool2d",
                                     "backward max_pool2d", "forward softmax_cross_entropy",
                                     "backward softmax_cross_entropy", "forward sgd"}));
  std::size_t directions = 0;
  for (const OperationInfo& operation : operations()) directions += operation.directions.size();
  EXPECT_EQ(kinds.size(), directions);
}

TEST(FieldsOfFlags, GoWhereAnOperationHasThemAndAProblemDoesNot) {
  const auto jobs =
      with_fields(read_jobs({"forward batch_norm batch=2 channels=3",
                             "forward sgd size=5 type=float16", "forward update_loss_scale"}),
                  {"type=bfloat16", "layout=nhwc"});
  EXPECT_EQ(jobs.at(0).problem.text(),
            "forward batch_norm batch=2 channels=3 type=bfloat16 layout=nhwc");
  EXPECT_EQ(jobs.at(1).problem.text(), "forward sgd size=5 type=float16");
  EXPECT_EQ(jobs.at(2).problem.text(), "forward update_loss_scale");
}

}  // namespace
}  // namespace kernpick::cli

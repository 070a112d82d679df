#include "cli/shapes.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>

#include <kernpick/error.hpp>

#include "folder.hpp"

namespace kernpick::cli {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Shapes : public InFolder {
 protected:
  std::vector<Shape> read(std::string_view text) { return read_shapes(save("shapes.csv", text)); }
};

TEST_F(Shapes, ReadsTheSuites) {
  EXPECT_EQ(read_shapes("suites/conv.csv").front().name, "deepcl-mnist-1");
  EXPECT_TRUE(std::holds_alternative<Conv2d>(read_shapes("suites/awkward.csv").back().op));
  EXPECT_TRUE(std::holds_alternative<MatMul>(read_shapes("suites/gemm.csv").back().op));
}

TEST_F(Shapes, EachColumnReachesItsField) {
  const auto shapes = read(
      "groups,dilation_w,dilation_h,stride_w,stride_h,pad_w,pad_h,s,r,k,w,h,c,n\n"
      "2,3,4,5,6,7,8,9,10,12,130,140,16,17\n");
  const Conv2d expected{.batch = 17,
                        .in_channels = 16,
                        .out_channels = 12,
                        .input = {140, 130},
                        .filter = {10, 9},
                        .padding = {8, 7},
                        .stride = {6, 5},
                        .dilation = {4, 3},
                        .groups = 2};
  EXPECT_TRUE(std::get<Conv2d>(shapes.at(0).op) == expected);
}

TEST_F(Shapes, WhatIsLeftOutHasItsDefault) {
  const auto shapes = read("n,c,h,w,k,r,s,groups\n1,2,8,8,4,3,3,\n");
  const Conv2d expected{.batch = 1, .in_channels = 2, .out_channels = 4, .input = 8, .filter = 3};
  EXPECT_TRUE(std::get<Conv2d>(shapes.at(0).op) == expected);
  EXPECT_EQ(shapes.at(0).name, "line 2");
}

TEST_F(Shapes, FormsThatPeopleSaveGiveTheCleanResult) {
  const MatMul expected{.batch = 2, .m = 64, .n = 1000, .k = 5, .transpose_b = true};
  for (const char* text : {
           "name,batch,m,n,k,trans_a,trans_b\nq k,2,64,1000,5,0,1\n",
           "name,batch,m,n,k,trans_b\nq k,2,64,1000,5,1",
           "name;batch;m;n;k;trans_b\r\nq k;2;64,0;1000;5;1\r\n",
           "name\tbatch\tm\tn\tk\ttrans_a\ttrans_b\rq k\t2\t64\t1000\t5\t\t1\r",
           "sep=;\nname;batch;m;n;k;trans_b\nq k;2;64;1000;5;1\n",
           "\xEF\xBB\xBF\"name\",batch,m,n,k,trans_b\n\"q k\",\"2\",\" 64 \",1000,5,1\n",
           " Name , BATCH , M , N , K , Trans B \n q k , 2 , 64\xC2\xA0, 1000 , 5 , 1 \n",
           "Our 12\" shapes, 2024\n\n,,,\nname,batch,m,n,k,trans_b\n\nq k,2,64,1000,5,1\n,,,,,\n",
           ",name,batch,m,n,k,trans_b,,\n,q k,2,64,1000,5,1,,\n",
           "name,batch,m,n,k,trans_b,Notes\nq k,2,64,1000,5,1,\"slow, so far\"\n",
           "name,batch,m,n,k,trans_a,trans_b\nq k,2.00,64.0,1e+03,5,FALSE,True\n",
       }) {
    SCOPED_TRACE(text);
    const auto shapes = read(text);
    ASSERT_EQ(shapes.size(), 1);
    EXPECT_EQ(shapes[0].name, "q k");
    EXPECT_TRUE(std::get<MatMul>(shapes[0].op) == expected);
  }
}

TEST_F(Shapes, AMistakeIsNamedWithItsPlace) {
  const std::string header = "batch,m,n,k\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "shapes.csv: found no header"},
      {"1,2,3,4\n", "matrix products have the columns batch,m,n,k"},
      {header, "line 1: expected rows below this header"},
      {"\xFF\xFEm\0,\0n\0"s, "UTF-16"},
      {"batch,m,n\n1,2,3\n", "line 1: the column k is missing"},
      {"batch,m,n,k,tans_a\n1,2,3,4,1\n", "line 1, column 5: expected a known column"},
      {"batch,m,n,k,M\n1,2,3,4,5\n", "column 5: expected each column only once, found \"M\""},
      {"title\r\n\r\nbatch,m,n,k\r\n\r\n1,2,x,4\r\n",
       "shapes.csv, line 5, column 3 (n): expected a whole number from 1 to 2147483647, found "
       "\"x\""},
      {header + "1,0,3,4\n", "column 2 (m): expected a whole number"},
      {header + "1,,3,4\n", "column 2 (m): expected a whole number"},
      {header + "1,2.5,3,4\n", "column 2 (m): expected a whole number"},
      {header + "1,1e30,3,4\n", "column 2 (m): expected a whole number"},
      {header + "1,1.000,3,4\n", "decimals or thousands, found \"1.000\""},
      {header + "1,\"1,000\",3,4\n", "decimals or thousands, found \"1,000\""},
      {header + "1,1,024,3,4\n", "line 2, column 5: expected nothing in a column"},
      {header + "1,2,3\n", "line 2: expected 4 cells as in the header, found 3"},
      {"batch,m,n,k,trans_a\n1,2,3,4,2\n", "column 5 (trans_a): expected 0, 1, true or false"},
      {"batch,m,n,k,name\n1,2,3,4,\"a\n5,6,7,8,b\n", "line 2, column 5 (name): expected a closing"},
      {"name,batch,m,n,k\na,1,2,3,4\nTotal,1,2,3,4\n", "line 3: expected a shape, found a row of"},
      {"n,c,h,w,k,r,s,groups\n1,4,8,8,4,3,3,2\n1,4,8,8,4,3,3,3\n", "shapes.csv, line 3: "},
      {header + std::string(1 << 20, '\n'), "larger than the limit of 1 MiB"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { read(mistake.first); }, ThrowsMessage<Error>(HasSubstr(mistake.second)));
  }
}

TEST_F(Shapes, AFileThatCannotBeReadIsNamed) {
  EXPECT_THAT([&] { return read_shapes(path("absent.csv")); },
              ThrowsMessage<Error>(HasSubstr("absent.csv: No such file")));
  EXPECT_THAT([&] { return read_shapes(path("")); }, ThrowsMessage<Error>(HasSubstr("directory")));
}

}  // namespace
}  // namespace kernpick::cli

// Each way that a reduction finds its terms, as a GPU shares them out. On the host,
// tests/python/test_strided.py holds the reference to PyTorch.
#include <cmath>

#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

class Reductions : public Examiner {};
IN_EVERY_GUISE(Reductions);

TEST_P(Reductions, AreRightOnRegularTermsAndOnTheRest) {
  list_thoroughly();
  target().device.cores = 1;
  for (const char* function : {"sum", "argmin"}) {
    for (const char* shape :
         {"input=70001", "axes=1 input=300x256", "axes=1 input=7x1029", "axes=1 input=3x70003",
          "axes=0 input=1001x36", "axes=0 input=1001x35", "axes=0x2 input=40x3x132",
          "axes=0x2 input=40x3x131", "axes=1 input=1027x5", "axes=1x3 input=3x2x70x3",
          "input=132x40 input_strides=1x136"})
      expect_verified(std::string{"forward reduce function="} + function + ' ' + shape);
  }
}

TEST_P(Reductions, GiveTheFirstIndexOfEqualsAndOfNaN) {
  constexpr std::int64_t length = 5001;
  const Reduce op{.function = Reduce::Function::argmax,
                  .input = {{4, length}},
                  .axes = {1},
                  .output = {.type = DataType::int32}};
  std::vector<float> rows(4 * length, -INFINITY);
  for (std::int64_t column = 1; column < length; ++column) {
    rows[length + column] = 1;
    rows[2 * length + column] = column < 777 ? static_cast<float>(column) : NAN;
  }
  rows.back() = 0;
  const Buffer input{context(), rows}, output{context(), op.output_bytes()};
  list_thoroughly();
  for (const std::string& name : usable(candidates<Forward<Reduce>>(context(), op))) {
    Fixed<Forward<Reduce>>{context(), op, name}.run({.input = input, .output = output});
    EXPECT_THAT(output.read<std::int32_t>(), testing::ElementsAre(0, 1, 777, length - 1)) << name;
  }
}

}  // namespace
}  // namespace kernpick::test

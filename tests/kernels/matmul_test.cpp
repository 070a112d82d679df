// MatMul's gradients, heads, strides and shorter sequences, against sums in double on the host.
#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

using Index = std::int64_t;

// Where a tensor lies in the one buffer that holds them all.
struct Place {
  Place(Index first, Index heads, const MatrixStrides& strides, Size2d size, bool transposed)
      : start(first),
        row(strides.row.value_or(transposed ? size.height : size.width)),
        head(strides.head.value_or(row * (transposed ? size.width : size.height))),
        batch(strides.batch.value_or(
            std::max(heads * head, row * (transposed ? size.width : size.height)))) {
    if (transposed) std::swap(row, column);
  }

  [[nodiscard]] Index at(Index entry, Index h, Index i, Index j) const {
    return start + entry * batch + h * head + i * row + j * column;
  }

  Index start, row, head, batch, column = 1;
};

// The first elements of a, b and the output. Their gradients lie `half` further on.
struct Starts {
  Index a, b, output, half;
};

class MatMuls : public Examiner {
 protected:
  template <class Interface>
  static void expect_right(Interface& layer, const MatMul& op, Starts starts,
                           typename Interface::Args args) {
    constexpr bool forward = std::is_same_v<typename Interface::Args, MatMul::ForwardArgs>;
    const Index m = args.m.value_or(op.m), n = args.n.value_or(op.n), k = args.k.value_or(op.k);
    const Place a{starts.a, op.heads, op.a_strides, {m, k}, op.transpose_a};
    const Place b{starts.b, op.heads, op.b_strides, {k, n}, op.transpose_b};
    const Place c{starts.output, op.heads, op.output_strides, {m, n}, false};
    const std::vector<float> before = random_values(2 * starts.half, 1);
    std::vector<double> exact(before.begin(), before.end());
    std::vector<bool> started(before.size(), args.accumulate);
    const auto add = [&](Index to, double left, double right) {
      exact[to] = (started[to] ? exact[to] : 0) + left * right;
      started[to] = true;
    };
    for (Index all = 0; all < op.batch * op.heads * m * n * k; ++all) {
      const Index d = all % k, j = all / k % n, i = all / k / n % m, matrix = all / k / n / m;
      const Index e = matrix / op.heads, h = matrix % op.heads;
      const Index left = a.at(e, h, i, d), right = b.at(e, h, d, j), result = c.at(e, h, i, j);
      if (forward) add(result, before[left], before[right]);
      if (!forward) add(starts.half + left, before[starts.half + result], before[right]);
      if (!forward) add(starts.half + right, before[starts.half + result], before[left]);
    }

    const Buffer all{context(), before};
    const auto memory = [&](Index start) { return Memory{all, start * sizeof(float)}; };
    args.a = memory(starts.a);
    args.b = memory(starts.b);
    if constexpr (forward) {
      args.output = memory(starts.output);
    } else {
      args.grad_output = memory(starts.half + starts.output);
      args.grad_a = memory(starts.half + starts.a);
      args.grad_b = memory(starts.half + starts.b);
    }
    layer.run(args);
    const double within = sum_tolerance(forward ? k : std::max(m, n), target().precision).absolute;
    const std::vector<float> after = all.read();
    for (std::size_t at = 0; at < after.size(); ++at) {
      ASSERT_NEAR(after[at], exact[at], exact[at] == before[at] ? 0 : within)
          << "element " << at << " at " << m << 'x' << n << 'x' << k;
    }
  }

  template <class Interface>
  static void examine_direction(const MatMul& op, Starts starts) {
    for (const std::string& name : usable(candidates<Interface>(context(), op))) {
      SCOPED_TRACE(Problem::of<Interface>(op).text() + " with " + name);
      Fixed<Interface> layer{context(), op, name};
      const auto compiled = context().statistics().programs_compiled;
      expect_right(layer, op, starts, {});
      expect_right(
          layer, op, starts,
          {.accumulate = true, .m = op.m - op.m / 3, .n = op.n - op.n / 4, .k = op.k - op.k / 5});
      expect_right(layer, op, starts, {.m = 1, .k = std::min<Index>(op.k, 3)});
      expect_right(layer, op, starts, {.n = 1, .k = 1});
      EXPECT_EQ(context().statistics().programs_compiled, compiled) << "a call compiled";
    }
  }

  static void examine_both(const MatMul& op, Starts starts) {
    examine_direction<Forward<MatMul>>(op, starts);
    examine_direction<Backward<MatMul>>(op, starts);
  }

  static void examine_apart(const MatMul& op) {
    const Index a = op.a_bytes() / sizeof(float), b = op.b_bytes() / sizeof(float);
    examine_both(op, {0, a, a + b, a + b + static_cast<Index>(op.output_bytes() / sizeof(float))});
  }
};
IN_EVERY_GUISE(MatMuls);

// [batch][time][3][heads][depth], then the scores, then [batch][time][heads][depth].
TEST_P(MatMuls, AttentionReadsAndWritesAPackedTensor) {
  constexpr Index batch = 2, time = 44, heads = 3, depth = 24, width = heads * depth;
  constexpr Index scores = batch * time * 3 * width, mixed = scores + batch * heads * time * time;
  constexpr Index half = mixed + batch * time * width;
  constexpr MatrixStrides packed{.head = depth, .row = 3 * width};
  examine_both({batch, time, time, depth, false, true, heads, packed, packed},
               {0, width, scores, half});
  examine_both(
      {batch, time, depth, time, false, false, heads, {}, packed, {.head = depth, .row = width}},
      {scores, 2 * width, mixed, half});
}

TEST_P(MatMuls, ManyTinyMatrices) {
  examine_apart({.batch = 29, .m = 10, .n = 10, .k = 133});
  examine_apart({.batch = 5,
                 .m = 9,
                 .n = 10,
                 .k = 10,
                 .transpose_b = true,
                 .heads = 2,
                 .a_strides = {.batch = 301}});
}

TEST_P(MatMuls, AMatrixAndAVector) {
  examine_apart({.batch = 7, .m = 40, .n = 1, .k = 131});
  examine_apart({.batch = 7, .m = 1, .n = 150, .k = 30});
}

TEST_P(MatMuls, ASmallResultOfAHugeSum) {
  examine_direction<Forward<MatMul>>({1, 35, 33, 4099, true}, {0, 35 * 4099, 68 * 4099, 69 * 4099});
}

TEST_P(MatMuls, OneOperandServesEveryHead) {
  const MatMul op{.batch = 2,
                  .m = 9,
                  .n = 10,
                  .k = 10,
                  .transpose_b = true,
                  .heads = 3,
                  .b_strides = {.head = 0}};
  examine_direction<Forward<MatMul>>(op, {0, 540, 740, 1280});
}

TEST_P(MatMuls, BackwardGivesEitherGradientAlone) {
  const Buffer a{context(), std::array{1.0F, 2.0F}}, b{context(), std::array{3.0F, 5.0F}};
  const Buffer grad_output{context(), std::array{2.0F}}, gradient{context(), a.bytes()};
  const MatMul op{.batch = 1, .m = 1, .n = 1, .k = 2};
  Fixed<Backward<MatMul>> layer{context(), op, "reference"};
  layer.run({.grad_output = grad_output, .b = b, .grad_a = gradient});
  EXPECT_THAT(gradient.read(), testing::ElementsAre(6, 10));
  layer.run({.grad_output = grad_output, .a = a, .grad_b = gradient});
  EXPECT_THAT(gradient.read(), testing::ElementsAre(2, 4));
}

}  // namespace
}  // namespace kernpick::test

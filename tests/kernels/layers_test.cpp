// The layers that memory binds, at sizes that fill several groups. The reference that they are held
// to here is itself held to PyTorch in pytorch_test.cpp.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/examine.hpp"
#include "ops/operations.hpp"

namespace kernpick::test {
namespace {

class Layers : public Examiner {
 protected:
  Layers() { list_thoroughly(); }

  static void expect_all_right(const std::string& problem) {
    const Report report = verify(context(), Problem{problem});
    EXPECT_GE(usable(report.candidates).size(), 2U) << report;
    for (const CandidateReport& row : report.candidates) {
      EXPECT_THAT(row.outcome, testing::AnyOf(Outcome::verified, Outcome::declined)) << report;
    }
  }

  static void verify_directions(std::size_t count, const std::vector<std::string>& operations) {
    constexpr std::array directions{"forward ", "backward ", "backprop_weights "};
    for (const std::string& operation : operations) {
      for (const char* direction : std::span{directions}.first(count))
        expect_all_right(direction + operation);
    }
  }

  // `call(layer, from, to)` gives the same with `to` as `from` as with the two apart.
  template <class Interface, class Op, class Call>
  static void expect_in_place(const Op& op, Call call) {
    for (const std::string& name : usable(candidates<Interface>(context(), op))) {
      Fixed<Interface> layer{context(), op, name};
      const Buffer data{context(), random_values(op.input_bytes() / sizeof(float), 1)},
          apart{context(), data.bytes()};
      call(layer, data, apart);
      call(layer, data, data);
      EXPECT_EQ(data.read(), apart.read()) << op << " with " << name;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Layers, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(Layers, Normalisation) {
  verify_directions(3,
                    {"batch_norm batch=5 channels=7 input=9x11", "batch_norm batch=777 channels=19",
                     "batch_norm batch=2 channels=300", "batch_norm batch=2 channels=3 input=72",
                     "layer_norm batch=9000 size=48", "layer_norm batch=37 size=131",
                     "layer_norm batch=70 size=9000", "layer_norm batch=30 size=1"});
}

TEST_P(Layers, BatchNormOfOneValueIsCheckedInInference) {
  verify_directions(3, {"batch_norm batch=1 channels=4"});
}

TEST_P(Layers, NormalisationOfRowsInRegisters) {
  target().device.registers = detail::RegisterBudget::large;
  verify_directions(2, {"layer_norm batch=70 size=1400 saves_statistics=true"});
}

TEST_P(Layers, SoftmaxAndLosses) {
  verify_directions(2, {"softmax batch=3 rows=37 size=37 scale=0.125 causal=true",
                        "softmax batch=5 size=5000 scale=-2 lengths=true",
                        "softmax batch=1 size=400001", "squared_loss batch=37 size=331",
                        "softmax_cross_entropy batch=5 classes=1 ignore_index=0"});
}

TEST_P(Layers, Pooling) {
  for (const std::string kind :
       {"max_pool2d batch=3 channels=7 ", "avg_pool2d batch=3 channels=7 "}) {
    verify_directions(
        2, {kind + "input=37x19 window=3 padding=1 stride=2",
            kind + "input=17x13 window=2x3 padding=1x0 stride=3x5", kind + "input=7 window=7",
            kind + "input=72 window=72", kind + "input=20 window=7 stride=3",
            kind + "input=29x1100 window=3 padding=1 stride=2"});
  }
}

TEST_P(Layers, MeansInNhwcTakeStripsOfSingleChannelsPairsAndVectors) {
  if (target().device.is_cpu) GTEST_SKIP() << "the kernels are for GPUs";
  target().device.registers = detail::RegisterBudget::large;
  target().disabled_families = {"channels"};
  for (const std::string direction : {"forward", "backward"}) {
    for (const char* rest :
         {"channels=3 stride=2 count_include_pad=false",
          "channels=10 stride=1 count_include_pad=false", "channels=24 stride=1"}) {
      const Report report = expect_verified(
          direction +
          " avg_pool2d batch=2 input=19x13 window=3x2 padding=1 type=bfloat16 layout=nhwc " + rest);
      EXPECT_THAT(report.candidates,
                  testing::Contains(
                      testing::Field(&CandidateReport::name, testing::StartsWith("pool/strips"))));
    }
  }
}

TEST_P(Layers, AnEvenNumberOf16BitElementsMovesInPairs) {
  if (target().device.is_cpu) GTEST_SKIP() << "the kernels are for GPUs";
  target().disabled_families = {"rows"};
  expect_verified("forward batch_norm batch=3 channels=6 input=9x7 layout=nhwc type=bfloat16");
  expect_verified("forward softmax batch=5 size=94 type=float16");
}

TEST_P(Layers, OverlappingWindowsFindTheirWinnersWithOrWithoutScratch) {
  verify_directions(2, {"max_pool2d batch=1 channels=2 input=94x93 window=92 stride=1"});
  target().scratch_limit = 0;
  verify_directions(2, {"max_pool2d batch=1 channels=2 input=11 window=7 padding=3 stride=1"});
}

// The other candidates share no code with the references, so here they vouch for them.
TEST_P(Layers, LongReferencesTakeSeveralLaunches) {
  if (target().device.is_cpu) GTEST_SKIP() << "a CPU has no watchdog";
  for (const std::string text :
       {"forward squared_loss batch=130 size=262144",
        "forward softmax_cross_entropy batch=300 classes=40000",
        "backward softmax_cross_entropy batch=140000 classes=2",
        "forward avg_pool2d batch=1 channels=2 input=260 window=3 stride=2",
        "backward max_pool2d batch=1 channels=2 input=260 window=3 stride=2"}) {
    const detail::Task task = detail::parse_task(text);
    const auto plan =
        detail::plan_call(task, task.candidates(target()).back(), target(), {task.batch});
    const auto& first = std::get<detail::Launch>(plan.steps().at(0));
    EXPECT_TRUE(plan.steps().size() > 1 || first.groups_at_once() < first.grid.groups) << text;
    expect_all_right(text);
  }
}

TEST_P(Layers, ElementByElement) {
  verify_directions(2, {"dropout batch=7 size=3331 probability=0.3",
                        "dropout batch=1 size=9 probability=1", "add batch=7 size=3331"});
  verify_directions(1, {"sgd size=4099 momentum=0.9 nesterov=true", "adagrad size=4099",
                        "rmsprop size=4099 momentum=0.5", "adadelta size=4099",
                        "adam size=4099 weight_decay=0.1", "adamw size=4099"});
}

TEST_P(Layers, RunInPlace) {
  const Buffer other{context(), random_values(4000, 2)}, sums{context(), 4000};
  const auto input_to_output = [](auto& layer, Memory from, Memory to) {
    layer.run({.input = from, .output = to});
  };
  expect_in_place<Forward<Softmax>>(Softmax{.batch = 5, .size = 131}, input_to_output);
  expect_in_place<Forward<Dropout>>(Dropout{5, 131}, input_to_output);
  expect_in_place<Forward<Add>>(Add{5, 131}, [&](auto& layer, Memory from, Memory to) {
    layer.run({from, other, to});
  });
  const auto normalise = [&](auto& layer, Memory from, Memory to) {
    layer.run({.input = from, .weights = other, .bias = other, .output = to});
  };
  const auto differentiate = [&](auto& layer, Memory from, Memory to) {
    layer.run({.grad_output = from,
               .input = other,
               .weights = other,
               .grad_input = to,
               .grad_weights = sums,
               .grad_bias = {sums, 2000}});
  };
  expect_in_place<Forward<LayerNorm>>(LayerNorm{5, 131}, normalise);
  expect_in_place<Backward<LayerNorm>>(LayerNorm{5, 131}, differentiate);
  expect_in_place<Forward<BatchNorm>>(BatchNorm{5, 3, 7}, normalise);
  expect_in_place<Backward<BatchNorm>>(BatchNorm{5, 3, 7}, differentiate);
}

TEST_P(Layers, DropoutKeepsItsShareAndFollowsTheSeed) {
  const Dropout op{.batch = 100, .size = 1000, .probability = 0.2F};
  const Buffer ones{context(), std::vector<float>(100'000, 1)}, output{context(), ones.bytes()};
  Fixed<Forward<Dropout>> layer{context(), op, candidates<Forward<Dropout>>(context(), op)[0].name};
  const auto mask = [&](std::uint64_t seed) {
    layer.run({.input = ones, .output = output, .seed = seed});
    return output.read();
  };
  const std::vector<float> first = mask(1), second = mask(1 + (std::uint64_t{1} << 32));
  EXPECT_NEAR(std::ranges::count(first, 1.25F), 80'000, 600);
  EXPECT_NEAR(std::inner_product(first.begin(), first.end(), second.begin(), 0.0), 100'000, 1200)
      << "the masks are independent";
  EXPECT_TRUE(mask(1) == first);
}

TEST_P(Layers, EachOptimiserUpdatesTheStateThatItsArgsName) {
  // From a weight of 1, a gradient of 2 and no state.
  const auto expect_step = [&]<class Op>(const Op& op, auto first, auto second,
                                         std::array<float, 3> wanted) {
    const Buffer data{context(), std::array<float, 4>{1, 0, 0, 2}};
    typename Op::ForwardArgs args{
        .grad_weights = {data, 12}, .weights = data, .learning_rate = 0.5F};
    if constexpr (requires { args.step; }) args.step = 1;
    args.*second = {data, 8};
    args.*first = {data, 4};
    Auto<Forward<Op>>{context(), op}.run(args);
    EXPECT_THAT(data.read(), testing::Pointwise(testing::FloatNear(1e-6),
                                                {wanted[0], wanted[1], wanted[2], 2.0F}))
        << op;
  };
  const auto sum = &Adagrad::ForwardArgs::sum_of_squares;
  expect_step(Adagrad{1}, sum, sum, {0.5, 4, 0});
  expect_step(RmsProp{.size = 1, .alpha = 0.75, .momentum = 0.5},
              &RmsProp::ForwardArgs::mean_square, &RmsProp::ForwardArgs::velocity, {0, 1, 2});
  expect_step(Adadelta{1, 0.25, 1}, &Adadelta::ForwardArgs::mean_square,
              &Adadelta::ForwardArgs::mean_square_change, {0.5, 3, 0.75});
  expect_step(Adam{1, 0.75, 0.5}, &Adam::ForwardArgs::mean, &Adam::ForwardArgs::mean_square,
              {0.5, 0.5, 2});
  expect_step(AdamW{1, 0.75, 0.5, 1e-8F, 0.5}, &Adam::ForwardArgs::mean,
              &Adam::ForwardArgs::mean_square, {0.25, 0.5, 2});
}

}  // namespace
}  // namespace kernpick::test

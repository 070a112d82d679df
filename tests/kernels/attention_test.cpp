// Attention's candidates against its reference, where the stored cases are too small. On the host,
// tests/python/test_attention.py holds all of them to PyTorch.
#include <fmt/format.h>

#include "kernels/units.hpp"
#include "plan/names.hpp"

namespace kernpick::test {
namespace {

class Attentions : public UnitsExaminer {
 protected:
  static void expect_all_right(const std::string& fields, const std::string& among = "fused/") {
    for (const char* direction : {"forward attention ", "backward attention "}) {
      const Report report = expect_verified(direction + fields);
      EXPECT_THAT(usable(report.candidates), testing::Contains(testing::StartsWith(among)))
          << report;
    }
  }

  // A main loop on matrix units, and the reference.
  static void expect_right_on(const std::string& units, DataType type, const std::string& sizes) {
    target().disabled_families = {"products"};
    list_thoroughly();
    expect_all_right(fmt::format("{} causal=true lengths=true mask=true dropout=0.25 type={}",
                                 sizes, detail::name_of(type)),
                     "fused/" + units);
  }

  static void expect_right_on_each_kind(const std::string& sizes) {
    detail::Device& device = target().device;
    if (device.is_cpu) GTEST_SKIP() << "the stand-ins are for a GPU's guise";
    if (device.atoms.empty()) {
      const detail::Device real = device;
      device.atoms = {detail::Atom::nvidia_16_bits, detail::Atom::hopper};
      device.has_stand_ins = true;
      expect_right_on("mma", DataType::bfloat16, sizes);
      device = real;
    } else if (device.has(detail::Atom::nvidia_16_bits)) {
      return expect_right_on("mma", DataType::bfloat16, sizes);
    }
    for_each_kind([&](const Units& units) {
      if (detail::is_narrow(units.type) && units.takes_patches())
        expect_right_on(units.family, units.type, sizes);
    });
  }
};
IN_EVERY_GUISE(Attentions);

TEST_P(Attentions, SpanSeveralBlocks) {
  expect_all_right(
      "batch=2 heads=3 key_heads=1 queries=70 keys=135 depth=20 causal=true lengths=true mask=true "
      "dropout=0.25");
}

TEST_P(Attentions, ReadPackedTensors) {
  expect_all_right(
      "batch=2 heads=2 queries=67 keys=67 depth=24 causal=true query_strides.head=24 "
      "query_strides.row=144 key_strides.head=24 key_strides.row=144 output_strides.head=24 "
      "output_strides.row=48");
}

TEST_P(Attentions, ShareManyKeysAmongGroupsForAFewQueries) {
  const std::string fields = "batch=1 heads=3 key_heads=1 queries=2 keys=700 depth=24";
  target().device.cores = 8;
  EXPECT_GT(candidates(context(), Problem{"forward attention " + fields}).front().scratch_bytes, 0);
  expect_all_right(fields + " causal=true output_strides.head=24 output_strides.row=72");
  expect_all_right(fields);
}

// Slow with stand-ins.
using AllAttentions = Attentions;
INSTANTIATE_TEST_SUITE_P(, AllAttentions, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

// Small enough for Oclgrind, which finds a missing barrier.
TEST_P(AllAttentions, TakeTwoSteps) {
  expect_right_on_each_kind("batch=1 heads=1 queries=3 keys=66 depth=8");
}

TEST_P(AllAttentions, RunOnEveryKindOfMatrixUnits) {
  expect_right_on_each_kind("batch=2 heads=2 key_heads=1 queries=150 keys=140 depth=64");
}

TEST_P(AllAttentions, TakeDeepHeadsInBands) {
  expect_right_on_each_kind("batch=1 heads=2 queries=70 keys=70 depth=100");
}

TEST(AttentionProblems, HaveACandidateOnEachVendorsUnitsAtEveryDepth) {
  for (const Units& units : all_units) {
    if (!detail::is_narrow(units.type) || !units.takes_patches()) continue;
    for (const char* direction : {"forward", "backward"}) {
      for (const int depth : {8, 64, 128, 192, 256}) {
        const detail::Task task = detail::parse_task(fmt::format(
            "{} attention batch=2 queries=99 keys=99 depth={} type=bfloat16", direction, depth));
        EXPECT_EQ(task.candidates(described_gpus.at(units.gpu)).front().name,
                  "fused/" + units.family)
            << task.text << " on " << units.gpu;
      }
    }
  }
}

TEST_P(Attentions, NeedScratchInProportionToTheLengthWhenFused) {
  const auto scratch = [](const char* length) {
    const Problem problem{std::string{"backward attention batch=1 depth=64 queries="} + length +
                          " keys=" + length};
    return candidates(context(), problem).front().scratch_bytes;
  };
  EXPECT_EQ(scratch("65536"), 64 * scratch("1024"));
}

TEST(AttentionProblems, AreRefusedWithTheCause) {
  const auto reading = [](const std::string& fields) {
    return [=] {
      std::ignore = Problem{"backward attention batch=2 heads=4 queries=5 keys=5 " + fields};
    };
  };
  EXPECT_THAT(reading("depth=257"), IsRefused("at most 256"));
  EXPECT_THAT(reading("depth=8 key_heads=3"), IsRefused("a multiple of key_heads (3)"));
  EXPECT_THAT(reading("depth=8 dropout=2"), IsRefused("dropout is 2"));
  EXPECT_THAT(reading("depth=8 scale=inf"), IsRefused("a finite number"));
  EXPECT_THAT(reading("depth=8 key_strides.batch=0"), IsRefused("grad_key make it overlap itself"));
}

}  // namespace
}  // namespace kernpick::test

// Holds every candidate of a problem to the exact result.
#pragma once

#include <ostream>

#include "support/exact.hpp"
#include "support/support.hpp"

namespace kernpick::test {

// How the device is described to the planners. A CPU can also run a GPU's kernels, and a GPU with
// matrix units has more of them under TF32.
enum class Guise { own, gpu, tf32 };
std::ostream& operator<<(std::ostream& out, Guise guise);

// All tests use one context, so that each program is compiled once. A test may change its state.
class Examiner : public testing::TestWithParam<Guise> {
 protected:
  void SetUp() override;
  void TearDown() override;

  static const Context& context();
  static detail::Target& target() { return state_of(context()).target; }
  static void list_thoroughly() { state_of(context()).search = Search::thorough; }

  // `given(op)` is what example_of needs besides the descriptor, at any batch.
  template <class Interface, class Op, class Given>
  static void examine(const Op& op, Given given) {
    SCOPED_TRACE(Problem::of<Interface>(op).text());
    const auto example = example_of<Interface>(op, given(op));
    std::vector<Example<typename Interface::Args>> other_batches;
    if constexpr (requires { op.batch; }) {
      for (const std::int64_t batch : {(op.batch + 1) / 2, op.batch + 2}) {
        Op resized = op;
        resized.batch = batch;
        other_batches.push_back(example_of<Interface>(resized, given(resized)));
        other_batches.back().args.batch = batch;
      }
    }
    for (const std::string& name : usable(candidates<Interface>(context(), op))) {
      SCOPED_TRACE(name);
      Fixed<Interface> layer{context(), op, name};
      const auto compiled = context().statistics().programs_compiled;
      std::vector<float> first, second;
      EXPECT_TRUE(solves(context(), layer, example, {}, &first));
      EXPECT_TRUE(solves(context(), layer, example, {false, true}));
      for (bool smaller = true; const auto& other : other_batches) {
        EXPECT_TRUE(solves(context(), layer, other, {smaller, smaller})) << "at another batch";
        smaller = false;
      }
      EXPECT_TRUE(solves(context(), layer, example, {}, &second));
      EXPECT_TRUE(same_bits(first, second));
      EXPECT_EQ(context().statistics().programs_compiled, compiled) << "a call compiled";
    }
  }

  template <class Interface, class Op>
  static void examine(const Op& op) {
    examine<Interface>(op, [](const Op&) { return target().precision; });
  }

  template <class Op>
  static void examine_all_directions(const Op& op) {
    examine<Forward<Op>>(op);
    examine<Backward<Op>>(op);
    examine<BackpropWeights<Op>>(op);
  }

  template <class Interface, class Op>
  static void expect_solved_by_all(const Op& op, const Example<typename Interface::Args>& example) {
    for (const std::string& name : usable(candidates<Interface>(context(), op)))
      EXPECT_TRUE(solves(context(), Fixed<Interface>{context(), op, name}, example))
          << op << " with " << name;
  }

  template <class Interface, class Op>
  static std::vector<std::string> listed(const std::string& family, const Op& op) {
    std::vector<std::string> names = usable(candidates<Interface>(context(), op));
    std::erase_if(names, [&](const std::string& name) { return family_of(name) != family; });
    return names;
  }

  // Quicker than `examine`: each of them, which must be some, writes once and accumulates once.
  template <class Interface, class Op>
  static void expect_solved_by(const std::vector<std::string>& names, const Op& op) {
    SCOPED_TRACE(Problem::of<Interface>(op).text());
    const auto example = example_of<Interface>(op, target().precision);
    EXPECT_FALSE(names.empty());
    for (const std::string& name : names) {
      Fixed<Interface> layer{context(), op, name};
      EXPECT_TRUE(solves(context(), layer, example, {.odd_offsets = false})) << name;
      EXPECT_TRUE(solves(context(), layer, example, {.accumulate = true})) << name;
    }
  }

  template <class Interface, class Op>
  static void expect_solved_by_family(const std::string& family, const Op& op) {
    expect_solved_by<Interface>(listed<Interface>(family, op), op);
  }

  // Against the reference kernel, where the host has no exact result. Returns the report.
  static Report expect_verified(const std::string& problem);

 private:
  static bool same_bits(std::span<const float> first, std::span<const float> second);

  detail::Target target_ = target();
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define IN_EVERY_GUISE(Suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Guise::own, Guise::gpu, Guise::tf32), \
                           testing::PrintToStringParamName())

}  // namespace kernpick::test

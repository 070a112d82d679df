#include "ops/operations.hpp"

#include "plan/text.hpp"

namespace kernpick::detail {
namespace {

constexpr std::size_t longest_text = 4096;

template <class Op>
bool has_direction(Direction direction) {
  constexpr bool backward = requires { typename Op::BackwardArgs; };
  constexpr bool weights = requires { typename Op::BackpropWeightsArgs; };
  return direction == Direction::forward || (direction == Direction::backward ? backward : weights);
}

// The maker of the task, which is left until the whole text is known to be well formed.
std::function<Task()> read_words(const std::vector<std::string>& words) {
  const auto place = [&](std::size_t word) {
    return word < words.size() ? fmt::format("at \"{}\"", words[word]) : "at the end";
  };
  const auto direction = named<Direction>(words.empty() ? "" : words[0]);
  if (!direction) refuse("{}: expected one of {}", place(0), listed(names<Direction>));

  std::function<Task()> make;
  std::vector<std::string_view> known;
  const auto consider = [&]<class Op>(Op op) {
    const Description description = describe(op);
    known.push_back(description.name);
    if (words.size() < 2 || words[1] != description.name) return;
    if (!has_direction<Op>(*direction)) {
      refuse("{}: {} has no such direction", place(0), description.name);
    }
    read_fields(description, std::span{words}.subspan(2));
    make = [op, direction] { return make_task(op, *direction); };
  };
  std::apply([&](auto... ops) { (consider(ops), ...); }, Operations{});
  if (!make) refuse("{}: expected one of {}", place(1), listed(known));
  return make;
}

}  // namespace

Task parse_task(std::string_view text) {
  if (text.size() > longest_text) {
    refuse("a problem text of {} characters; at most {} are read", text.size(), longest_text);
  }
  return naming(fmt::format("in the problem \"{}\"", text),
                [&] { return read_words(split(lower_case(text), " \t\r\n")); })();
}

}  // namespace kernpick::detail

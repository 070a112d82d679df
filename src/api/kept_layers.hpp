#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include <kernpick/interfaces.hpp>

namespace kernpick::detail {

class Layer;
struct ContextState;
struct Expected;

// The layers that a context keeps for callers who have none of their own. Any thread may call it.
class KeptLayers {
 public:
  // The least that it keeps of those used last; it keeps at most twice as many.
  static constexpr std::size_t capacity = 2048;

  explicit KeptLayers(ContextState& context) : context_(context) {}

  std::shared_ptr<Layer> find(const Signature& signature, Direction direction, const void* op);

  // Looks ahead to these problems as to layers, in place of the last list's.
  void expect(const std::vector<std::string>& problems);

 private:
  using PackedProblem = std::tuple<const Signature*, Direction, std::string>;
  using ByProblem = std::map<PackedProblem, std::shared_ptr<Layer>>;

  void expect_gradients(const Signature& signature, const void* op);

  ContextState& context_;
  std::mutex mutex_;
  ByProblem recent_, older_;
  std::vector<std::shared_ptr<Expected>> expected_;
  std::deque<std::shared_ptr<Expected>> gradients_;
};

}  // namespace kernpick::detail

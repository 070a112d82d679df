#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernpick/kernpick.h>
#include <kernpick/kernpick.hpp>

namespace kernpick::benchmarks {

// Layers of any operation, by their problems' texts. They all run on the same few buffers of zeros.
class TextLayers {
 public:
  explicit TextLayers(bool background);

  // These make the layer when it is first named. With a `candidate` it is Fixed, and otherwise
  // Auto.
  void make(const std::string& problem) { find(problem, ""); }
  void run(const std::string& problem, const std::string& candidate = "");
  std::string report_json(const std::string& problem);

  void wait_for_searches() const;
  // On the same queue, with picks and programs of its own, and no cache.
  [[nodiscard]] const Context& context() const { return beside_; }

 private:
  struct Layer {
    std::shared_ptr<kernpick_operation> operation;
    std::vector<std::string> tensors{};      // those that it uses
    std::vector<kernpick_scalar> scalars{};  // those that have no default
  };

  Layer& find(const std::string& problem, const std::string& candidate);

  std::shared_ptr<kernpick_context> handle_;
  Context beside_;
  std::map<std::string, std::vector<std::string>> tensor_names_;  // by "direction operation"
  std::map<std::string, std::vector<kernpick_scalar>> scalars_;   // likewise
  std::vector<Buffer> buffers_;
  std::map<std::string, Layer> layers_;
};

}  // namespace kernpick::benchmarks

#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <kernpick/kernpick.hpp>

#include "training/parameters.hpp"
#include "training/pass.hpp"

namespace training {

// A transformer's layers, as a model names them. Each adds its call to the forward pass, and those
// for its gradients to the backward one. Parameters have the names and layouts of GPT-2's.
class Graph {
 public:
  // A row for each token of the batch.
  struct Node {
    std::int64_t width;
    kernpick::Buffer value;
    std::shared_ptr<kernpick::Buffer> gradient{};  // null until the backward pass writes to it
  };
  using Table = Parameters::Parameter;

  Graph(const kernpick::Context& context, kernpick::DataType type, std::int64_t sequences,
        std::int64_t length);

  Table& table(const std::string& name, std::int64_t rows, std::int64_t width);
  // The sum of each token's row of one table, and of its position's row of another.
  Node& embed(Table& tokens, Table& positions);
  Node& layer_norm(Node& input, const std::string& name);
  Node& dense(Node& input, const std::string& name, std::int64_t outputs, float deviation);
  Node& gelu(Node& input);
  // Of queries, keys and values that lie side by side. A token sees only those before it.
  Node& causal_attention(Node& packed, std::int64_t heads);
  Node& add(Node& a, Node& b);
  // Each row's product with every row of the table.
  Node& compare_with(Node& input, Table& table);
  // Ends the model with the cross-entropy of these, and makes its passes.
  void predict(Node& logits);

  [[nodiscard]] kernpick::Context& context() { return context_; }
  [[nodiscard]] Parameters& parameters() { return parameters_; }

  // A token for each row, and the one that follows it; or -1 if that does not count.
  struct Batch {
    std::vector<std::int32_t> tokens, targets;
  };

  // Both leave the loss on the device. The first leaves the logits too, and the second the
  // parameters' gradients.
  void evaluate(const Batch& batch);
  void backpropagate(const Batch& batch);

  // These wait for the device.
  [[nodiscard]] float loss() const { return loss_.read().front(); }
  [[nodiscard]] std::vector<float> logits(std::int64_t row) const;

 private:
  // Parameters have no place until all are known, so the calls are made later.
  struct Layer {
    std::function<void()> add_forward, add_backward;
    Node* output;
  };

  void forward(const Batch& batch);
  Node& node(std::int64_t width);
  Node& product(Node& input, Table& weights, Table* bias);
  // The node's gradient, and whether a call must add to it.
  std::pair<kernpick::Memory, bool> gradient_of(Node& node);

  kernpick::Context context_;
  kernpick::DataType type_;
  std::int64_t sequences_, length_, rows_;
  Parameters parameters_;
  std::deque<Node> nodes_;
  std::deque<kernpick::Buffer> saved_;
  std::vector<std::shared_ptr<kernpick::Buffer>> gradients_;
  std::vector<Layer> layers_;
  kernpick::Buffer tokens_, positions_, targets_, loss_;
  Pass forward_, evaluation_, backward_;
};

}  // namespace training

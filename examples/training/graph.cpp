#include "training/graph.hpp"

#include <algorithm>
#include <utility>

namespace training {
namespace {

namespace kp = kernpick;
using Kind = Parameters::Kind;
using Node = Graph::Node;

kp::Memory further(kp::Memory start, std::size_t bytes) {
  return {start.mem, start.offset + bytes};
}

}  // namespace

Graph::Graph(const kp::Context& context, kp::DataType type, std::int64_t sequences,
             std::int64_t length)
    : context_(context),
      type_(type),
      sequences_(sequences),
      length_(length),
      rows_(sequences * length),
      parameters_(context, type),
      tokens_(context, rows_ * sizeof(std::int32_t)),
      targets_(context, tokens_.bytes()),
      loss_(context, sizeof(float)),
      forward_(context),
      evaluation_(context),
      backward_(context) {
  std::vector<std::int32_t> positions(rows_);
  for (std::int64_t row = 0; row < rows_; ++row) positions[row] = row % length;
  positions_ = {context, positions};
}

Node& Graph::node(std::int64_t width) {
  return nodes_.emplace_back(Node{width, {context_, rows_ * width * kp::element_bytes(type_)}});
}

// A buffer serves again once no node has it.
std::pair<kp::Memory, bool> Graph::gradient_of(Node& node) {
  if (node.gradient) return {*node.gradient, true};
  const auto is_free = [&](const auto& each) {
    return each.use_count() == 1 && each->bytes() == node.value.bytes();
  };
  const auto found = std::ranges::find_if(gradients_, is_free);
  node.gradient =
      found != gradients_.end()
          ? *found
          : gradients_.emplace_back(std::make_shared<kp::Buffer>(context_, node.value.bytes()));
  return {*node.gradient, false};
}

Graph::Table& Graph::table(const std::string& name, std::int64_t rows, std::int64_t width) {
  return parameters_.add(
      {.name = name + ".weight", .kind = Kind::matrix, .shape = {rows, width}, .deviation = 0.02F});
}

Node& Graph::embed(Table& tokens, Table& positions) {
  Node& output = node(tokens.shape[1]);
  for (const auto& pair :
       {std::pair<Table*, kp::Memory>{&tokens, tokens_}, {&positions, positions_}}) {
    Table& table = *pair.first;
    const kp::Memory indices = pair.second;
    const kp::Embedding op{
        .batch = rows_, .vocabulary = table.shape[0], .size = output.width, .type = type_};
    const bool is_second = &table == &positions;
    layers_.push_back({[=, this, &table, &output] {
                         forward_.add<kp::Forward<kp::Embedding>>(
                             op, {.indices = indices,
                                  .weights = parameters_.value(table),
                                  .output = output.value,
                                  .accumulate = is_second});
                       },
                       [=, this, &table, &output] {
                         backward_.add<kp::BackpropWeights<kp::Embedding>>(
                             op, {.indices = indices,
                                  .grad_output = *output.gradient,
                                  .grad_weights = parameters_.gradient(table),
                                  .accumulate = std::exchange(table.has_gradient, true)});
                       },
                       is_second ? nullptr : &output});
  }
  return output;
}

Node& Graph::layer_norm(Node& input, const std::string& name) {
  const kp::LayerNorm op{.batch = rows_, .size = input.width, .type = type_};
  Table& weights = parameters_.add(
      {.name = name + ".weight", .kind = Kind::norm, .shape = {op.size}, .mean = 1});
  Table& bias = parameters_.add({.name = name + ".bias", .kind = Kind::norm, .shape = {op.size}});
  Node& output = node(input.width);
  layers_.push_back(
      {[&, op] {
         forward_.add<kp::Forward<kp::LayerNorm>>(
             op, {input.value, parameters_.value(weights), parameters_.value(bias), output.value});
       },
       [&, op] {
         const auto [gradient, adds] = gradient_of(input);
         backward_.add<kp::Backward<kp::LayerNorm>>(op,
                                                    {.grad_output = *output.gradient,
                                                     .input = input.value,
                                                     .weights = parameters_.value(weights),
                                                     .grad_input = gradient,
                                                     .grad_weights = parameters_.gradient(weights),
                                                     .grad_bias = parameters_.gradient(bias),
                                                     .accumulate = adds});
       },
       &output});
  return output;
}

Node& Graph::product(Node& input, Table& weights, Table* bias) {
  const kp::Dense op{.batch = rows_,
                     .inputs = input.width,
                     .outputs = weights.shape[0],
                     .bias = bias != nullptr,
                     .type = type_};
  Node& output = node(op.outputs);
  layers_.push_back({[&, op, bias] {
                       forward_.add<kp::Forward<kp::Dense>>(
                           op, {input.value, parameters_.value(weights),
                                op.bias ? parameters_.value(*bias) : kp::Memory{}, output.value});
                     },
                     [&, op, bias] {
                       backward_.add<kp::BackpropWeights<kp::Dense>>(
                           op, {.input = input.value,
                                .grad_output = *output.gradient,
                                .grad_weights = parameters_.gradient(weights),
                                .grad_bias = op.bias ? parameters_.gradient(*bias) : kp::Memory{},
                                .accumulate = std::exchange(weights.has_gradient, true)});
                       const auto [gradient, adds] = gradient_of(input);
                       backward_.add<kp::Backward<kp::Dense>>(
                           op, {.grad_output = *output.gradient,
                                .weights = parameters_.value(weights),
                                .grad_input = gradient,
                                .accumulate = adds});
                     },
                     &output});
  return output;
}

Node& Graph::dense(Node& input, const std::string& name, std::int64_t outputs, float deviation) {
  Table& weights = parameters_.add({.name = name + ".weight",
                                    .kind = Kind::matrix,
                                    .shape = {outputs, input.width},
                                    .deviation = deviation,
                                    .is_saved_transposed = true});
  return product(
      input, weights,
      &parameters_.add({.name = name + ".bias", .kind = Kind::bias, .shape = {outputs}}));
}

Node& Graph::compare_with(Node& input, Table& table) { return product(input, table, nullptr); }

Node& Graph::gelu(Node& input) {
  const kp::Activate op{rows_, input.width, kp::Activation::gelu_tanh, type_};
  Node& output = node(input.width);
  layers_.push_back({[&, op] {
                       forward_.add<kp::Forward<kp::Activate>>(op, {input.value, output.value});
                     },
                     [&, op] {
                       const auto [gradient, adds] = gradient_of(input);
                       backward_.add<kp::Backward<kp::Activate>>(op,
                                                                 {.grad_output = *output.gradient,
                                                                  .input = input.value,
                                                                  .grad_input = gradient,
                                                                  .accumulate = adds});
                     },
                     &output});
  return output;
}

Node& Graph::causal_attention(Node& packed, std::int64_t heads) {
  Node& output = node(packed.width / 3);
  const std::int64_t depth = output.width / heads;
  const kp::MatrixStrides in_packed{.head = depth, .row = packed.width};
  const kp::Attention op{.batch = sequences_,
                         .heads = heads,
                         .queries = length_,
                         .keys = length_,
                         .depth = depth,
                         .causal = true,
                         .query_strides = in_packed,
                         .key_strides = in_packed,
                         .value_strides = in_packed,
                         .output_strides = {.head = depth, .row = output.width},
                         .type = type_};
  const std::size_t part = output.width * kp::element_bytes(type_);
  const kp::Memory query = packed.value, key = further(query, part), value = further(key, part);
  const kp::Memory log_sum_exp = saved_.emplace_back(context_, op.log_sum_exp_bytes());
  layers_.push_back({[=, this, &output] {
                       forward_.add<kp::Forward<kp::Attention>>(
                           op, {query, key, value, output.value, log_sum_exp});
                     },
                     [=, this, &packed, &output] {
                       const auto [gradient, adds] = gradient_of(packed);
                       backward_.add<kp::Backward<kp::Attention>>(
                           op, {.grad_output = *output.gradient,
                                .query = query,
                                .key = key,
                                .value = value,
                                .output = output.value,
                                .log_sum_exp = log_sum_exp,
                                .grad_query = gradient,
                                .grad_key = further(gradient, part),
                                .grad_value = further(gradient, 2 * part),
                                .accumulate = adds});
                     },
                     &output});
  return output;
}

// Both inputs have the sum's gradient, so they share its buffer. That needs the sum to be the last
// to read each, and b to have passed its gradient on before any is added to a's.
Node& Graph::add(Node& a, Node& b) {
  const kp::Add op{rows_, a.width, type_};
  Node& output = node(a.width);
  layers_.push_back({[&, op] {
                       forward_.add<kp::Forward<kp::Add>>(op, {a.value, b.value, output.value});
                     },
                     [&] { a.gradient = b.gradient = output.gradient; }, &output});
  return output;
}

// The logits are the largest tensor, so their gradient takes their place.
void Graph::predict(Node& logits) {
  parameters_.allocate();
  const kp::SoftmaxCrossEntropy op{.batch = rows_,
                                   .classes = logits.width,
                                   .ignore_index = -1,
                                   .type = type_,
                                   .loss_scaling = true};
  for (const Layer& layer : layers_) layer.add_forward();
  evaluation_.add<kp::Forward<kp::SoftmaxCrossEntropy>>(op, {logits.value, targets_, loss_});
  backward_.add<kp::Backward<kp::SoftmaxCrossEntropy>>(op, {.logits = logits.value,
                                                            .labels = targets_,
                                                            .grad_logits = logits.value,
                                                            .loss_scale = parameters_.loss_scale(),
                                                            .loss = loss_});
  logits.gradient = {std::shared_ptr<void>{}, &logits.value};
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    layer->add_backward();
    if (layer->output != nullptr) layer->output->gradient.reset();
  }
}

void Graph::forward(const Batch& batch) {
  tokens_.write(batch.tokens);
  targets_.write(batch.targets);
  forward_.run();
}

void Graph::evaluate(const Batch& batch) {
  forward(batch);
  evaluation_.run();
}

void Graph::backpropagate(const Batch& batch) {
  forward(batch);
  parameters_.clear_norm_gradients();
  backward_.run();
}

std::vector<float> Graph::logits(std::int64_t row) const {
  std::vector<std::byte> bytes(nodes_.back().width * kp::element_bytes(type_));
  nodes_.back().value.read(bytes, row * bytes.size());
  return kp::decode(bytes, type_);
}

}  // namespace training

// GPT-2 (Radford and others, 2019), at any size.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "training/graph.hpp"

namespace gpt {

struct Size {
  std::int64_t vocabulary, context, width, heads, blocks;
  // To train with, unless the options say otherwise.
  std::int64_t batch;
  float learning_rate;
};

inline constexpr Size tiny{256, 32, 32, 2, 1, 8, 3e-3F};
inline constexpr Size small{256, 64, 128, 4, 3, 32, 3e-3F};
inline constexpr Size gpt2{50257, 1024, 768, 12, 12, 8, 6e-4F};

inline void build(training::Graph& graph, const Size& size) {
  auto& tokens = graph.table("wte", size.vocabulary, size.width);
  auto* stream = &graph.embed(tokens, graph.table("wpe", size.context, size.width));

  // Each block adds to the stream twice, so those layers start smaller.
  const float usual = 0.02F, smaller = usual / std::sqrt(2 * static_cast<float>(size.blocks));
  for (std::int64_t block = 0; block < size.blocks; ++block) {
    const std::string name = "h." + std::to_string(block) + '.';

    // Each token gathers from those before it.
    auto& packed = graph.dense(graph.layer_norm(*stream, name + "ln_1"), name + "attn.c_attn",
                               3 * size.width, usual);
    auto& gathered = graph.causal_attention(packed, size.heads);
    stream = &graph.add(*stream, graph.dense(gathered, name + "attn.c_proj", size.width, smaller));

    // Each token is then worked on alone.
    auto& wide = graph.dense(graph.layer_norm(*stream, name + "ln_2"), name + "mlp.c_fc",
                             4 * size.width, usual);
    stream = &graph.add(*stream,
                        graph.dense(graph.gelu(wide), name + "mlp.c_proj", size.width, smaller));
  }

  // The table that turned tokens into vectors also scores the next token.
  graph.predict(graph.compare_with(graph.layer_norm(*stream, "ln_f"), tokens));
}

}  // namespace gpt

// Layer normalisation's passes over a row or a stretch, a chunk at a time.
#include "norm/layer_norm_rows.cl"

// A chunk of the weights or of the bias, which may be null.
INLINE Chunk load_or(float absent, global const Wide* parameters, const Team team, uint at) {
  return parameters ? load_chunk(parameters, team, at, 0) : (Chunk)absent;
}

// g is gradients * weights. Either may be null. The whole group must call it.
INLINE Moments moments_of(local float4* room, const Team team, float estimate,
                          global const Element* inputs, global const Element* gradients,
                          global const Wide* weights) {
  LongSum sum = {0};
  FOR_CHUNKS(at, team) {
    Chunk g = gradients ? load_chunk(gradients, team, at, 0) : 0;
    if (weights) g *= load_chunk(weights, team, at, 0);
    add_term(&sum, sums_of(load_chunk(inputs, team, at, estimate) - estimate, g, team.length));
  }
  return moments_about(estimate, team_sum(room, team, value_of(sum)), team.length);
}

INLINE Chunk deviations(const Moments row, global const Element* inputs, const Team team, uint at) {
  return load_chunk(inputs, team, at, 0) - row.estimate - row.correction;
}

INLINE void normalise(const Team team, const Moments row, float scale, global const Element* input,
                      global const Wide* weights, global const Wide* bias, global Element* output,
                      int accumulate) {
  FOR_CHUNKS(at, team) {
    const Chunk normal = deviations(row, input, team, at) * scale;
    store_chunk(output, team, at,
                normal * load_or(1, weights, team, at) + load_or(0, bias, team, at), accumulate);
  }
}

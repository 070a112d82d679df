// Batch normalisation in NHWC on a CPU, for any number of channels. A work-item takes a run of
// pixels in a block of channels, in the order of memory. Its row is one pixel, or several if they
// are small.
//   LONGEST_ROW  a multiple of 16
#include "norm/batch_chunks.cl"

typedef struct {
  uint run, first_channel, channels;
  uint start, end;  // offsets in the tensor
  uint pixels;
  Team row;
} Share;

INLINE Share share_of(const Runs norm, uint group) {
  Share share = {group / norm.blocks, group % norm.blocks * norm.columns};
  share.channels = min((uint)norm.columns, norm.channels - share.first_channel);
  share.pixels = length_of_run(norm.cuts, share.run);
  share.start = share.run * norm.per_run + share.first_channel;
  share.end = share.start + (share.pixels - 1) * norm.pitch + share.channels;
  const uint length = norm.step / norm.pitch * share.channels;
  share.row = (Team){.lanes = 1, .length = length, .step = 1, .extent = length};
  return share;
}

// The run's last row may have fewer pixels.
INLINE Team row_at(const Share share, uint start) {
  Team team = share.row;
  team.length = min(team.length, share.end - start);
  return team;
}

// For each element of a chunk, its channel within the block; past the row's end, any.
INLINE void find_channels(uint channels[16], const Share share, uint at) {
  vstore16(columns_at(share.row, at), 0, channels);
  for (int i = 0; i < 16; ++i) channels[i] %= share.channels;
}

// The mean of a few pixels from all over the run, which is exact if they are equal.
INLINE float sampled_mean(const Runs norm, const Share share, global const Element* channel) {
  enum { SAMPLES = 8 };
  const float first = load(channel);
  float excess = 0;
  for (int i = 1; i < SAMPLES; ++i)
    excess += load(channel + i * share.pixels / SAMPLES * norm.pitch) - first;
  return first + excess / SAMPLES;
}

kernel GROUP_SIZE(1) void survey(const Runs norm, IN(input), IN(grad_output), IN(output),
                                 IN_AS(Wide, mean), OUT_AS(float, moments)) {
  const Share share = share_of(norm, get_group_id(0));
  const Tensors tensors = {.grad_output = OPTIONAL(grad_output), .output = OPTIONAL(output)};
  float means[LONGEST_ROW];
  float4 totals[LONGEST_ROW];
  for (uint c = 0; c < share.channels; ++c) {
    means[c] = SAVED ? load(START(mean) + share.first_channel + c)
                     : sampled_mean(norm, share, START(input) + share.start + c);
    totals[c] = 0;
  }

  Chunk estimates[LONGEST_ROW / 16], sums[LONGEST_ROW / 16][4];  // as sums_of gives them
  uint channels[16];
  FOR_CHUNKS(at, share.row) {
    find_channels(channels, share, at);
    for (int i = 0; i < 16; ++i) ((float*)estimates)[at + i] = means[channels[i]];
    for (int i = 0; i < 4; ++i) sums[at / 16][i] = 0;
  }

  const float each = 1.0f / share.pixels;
  for (uint start = share.start; start < share.end; start += norm.step) {
    const Team team = row_at(share, start);
    FOR_CHUNKS(at, share.row) {
      const Chunk d =
          within(team, at, load_chunk(START(input) + start, team, at, 0) - estimates[at / 16], 0);
      sums[at / 16][0] += d;
      sums[at / 16][1] += d * each * d;
      if (!grad_output_buffer) continue;
      const Chunk g = load_gradient(norm, tensors, start, team, at);
      sums[at / 16][2] += g;
      sums[at / 16][3] += g * d;
    }
  }

  FOR_CHUNKS(at, share.row) {
    find_channels(channels, share, at);
    const float(*floats)[16] = (const float(*)[16])sums[at / 16];
    for (int i = 0; i < 16; ++i)
      totals[channels[i]] += (float4)(floats[0][i], floats[1][i], floats[2][i], floats[3][i]);
  }
  for (uint c = 0; c < share.channels; ++c) {
    ((global Moments*)START(moments))[(share.first_channel + c) * norm.runs + share.run] =
        moments_from(means[c], totals[c], share.pixels);
  }
}

// Runs are taken from the end, where the survey has just left the caches.
kernel GROUP_SIZE(1) void apply(const Runs norm, IN_AS(Wide, formulas), IN(input), IN(residual),
                                IN(grad_output), IN(output), OUT(result), OUT(grad_residual)) {
  const Share share = share_of(norm, get_num_groups(0) - 1 - get_group_id(0));
  Chunk formulas[LONGEST_ROW / 16][TERMS_OF_A_FORMULA];
  FOR_CHUNKS(at, share.row) {
    uint channels[16];
    find_channels(channels, share, at);
    for (int term = 0; term < TERMS_OF_A_FORMULA; ++term) {
      global const Wide* terms = START(formulas) + term * norm.channels + share.first_channel;
      for (int i = 0; i < 16; ++i)
        ((float*)&formulas[at / 16][term])[i] = load(terms + channels[i]);
    }
  }
  const Tensors tensors = {OPTIONAL(input),  OPTIONAL(residual), OPTIONAL(grad_output),
                           OPTIONAL(output), START(result),      OPTIONAL(grad_residual)};
  for (uint start = share.start; start < share.end; start += norm.step) {
    const Team team = row_at(share, start);
    FOR_CHUNKS(at, share.row) apply_formula(norm, formulas[at / 16], tensors, start, team, at);
  }
}

// Batch normalisation on the channels core. A group takes a run of pixels in a block of
// channels. Its work-items are columns, which are vectors of channels, by lanes, which take the
// run's pixels in turn.
//   BACKWARD  whether there are gradients
//   PLANAR    whether it is in NCHW. A whole image then counts as one pixel, and a vector of its
//             "channels" lies within one plane. A group has one lane
#include "lib/channels.cl"
#include "norm/batch_formulas.cl"

// Pixels whose loads are in flight together.
#define LOAD_BYTES (WIDTH * sizeof(Element))
#define AT_ONCE ((BACKWARD ? 2 : 4) * (LOAD_BYTES <= 2 ? 4 : LOAD_BYTES <= 8 ? 2 : 1))

typedef struct {
  uint run, first_channel;  // of the group
  uint channel, lane, lanes;
  uint start;   // the offset of the channel in the run's first pixel
  uint length;  // of the run; 0 for a work-item that has nothing to do
  uint values;  // that one channel has in the run
} Share;

INLINE Share share_of(const Runs norm, uint group) {
  Share share = {group / norm.blocks, group % norm.blocks * norm.columns * WIDTH};
  share.lanes = THREADS / norm.columns;
  share.lane = (uint)get_local_id(0) / norm.columns;
  share.channel = share.first_channel + (uint)get_local_id(0) % norm.columns * WIDTH;
  const bool is_idle = share.lane >= share.lanes || share.channel >= norm.pitch;
  share.start = share.run * norm.per_run + share.channel;
  share.values = length_of_run(norm.cuts, share.run * norm.cuts.abreast.value);
  share.length = is_idle ? 0 : share.values / (PLANAR ? WIDTH : 1);
  return share;
}

// Pixels past the run's end repeat its last.
INLINE uint offset_of(const Runs norm, const Share share, uint pixel) {
  return share.start + min(pixel, share.length - 1) * norm.pitch;
}

// What an array with a float for each channel has for this work-item.
INLINE Real of_channels(const Runs norm, const Share share, global const Wide* array,
                        const bool aligned) {
  if (PLANAR) return load(array + quotient(share.channel / WIDTH, norm.cuts.abreast));
  return load_channels(array + share.channel, aligned);
}

// The gradient inside the activation.
INLINE Real load_gradient(const Runs norm, global const Element* grad_output,
                          global const Element* output, uint at, const bool aligned) {
  if (!BACKWARD) return 0;
  const Real gradient = load_channels(grad_output + at, aligned);
  if (KIND == NONE) return gradient;
  return gradient_from_output(activation_of(norm), gradient, load_channels(output + at, aligned));
}

// The mean of a few pixels from all over the run, which is exact if they are equal.
INLINE Real sampled_mean(const Runs norm, const Share share, global const Element* input,
                         const bool aligned) {
  enum { SAMPLES = 8 };
  const Real first = load_channels(input + share.start, aligned);
  Real excess = 0;
#pragma unroll
  for (int i = 1; i < SAMPLES; ++i)
    excess +=
        load_channels(input + offset_of(norm, share, i * share.length / SAMPLES), aligned) - first;
  const Real mean = first + excess / SAMPLES;
  return PLANAR ? *(const float*)&mean : mean;
}

kernel GROUP_SIZE(THREADS) void survey(const Runs norm, IN(input), IN(grad_output), IN(output),
                                       IN_AS(Wide, mean), OUT_AS(float, moments)) {
  const Share share = share_of(norm, get_group_id(0));
  const float each = 1.0f / share.values;
  Real estimate = 0, sums[4] = {0};  // as sums_of gives them
  AT_ITS_ALIGNMENT(aligned,
                   STARTS_ALIGNED(input) && STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(output)) {
    if (share.length == 0) break;
    estimate = SAVED ? of_channels(norm, share, START(mean), false)
                     : sampled_mean(norm, share, START(input), aligned);
    for (uint first = share.lane; first < share.length; first += AT_ONCE * share.lanes) {
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) {
        const uint pixel = first + i * share.lanes, at = offset_of(norm, share, pixel);
        const Real x = load_channels(START(input) + at, aligned);
        const Real gradient = load_gradient(norm, START(grad_output), START(output), at, aligned);
        const Real d = pixel < share.length ? x - estimate : 0;
        const Real g = pixel < share.length ? gradient : 0;
        sums[0] += d;
        sums[1] += d * each * d;
        if (BACKWARD) sums[2] += g;
        if (BACKWARD) sums[3] += g * d;
      }
    }
  }
#if PLANAR
  if (share.length == 0) return;
  float4 total = 0;
  const float(*floats)[WIDTH] = (const float(*)[WIDTH])sums;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i)
    total += (float4)(floats[0][i], floats[1][i], floats[2][i], floats[3][i]);
  uint channel = share.channel / WIDTH;
  const uint run = share.run * norm.cuts.abreast.value + next_digit(&channel, norm.cuts.abreast);
  ((global Moments*)START(moments))[channel * norm.runs + run] =
      moments_from(*(const float*)&estimate, total, share.values);
#else
  local Real room[5][THREADS];
#pragma unroll
  for (int i = 0; i < 5; ++i) room[i][get_local_id(0)] = i < 4 ? sums[i] : estimate;
  barrier(CLK_LOCAL_MEM_FENCE);

  local const float(*floats)[THREADS * WIDTH] = (local const float(*)[THREADS * WIDTH]) room;
  const uint channels = norm.columns * WIDTH;
  for (uint c = get_local_id(0); c < min(channels, norm.channels - share.first_channel);
       c += THREADS) {
    LongSum total = {0};
    for (uint at = c; at < share.lanes * channels; at += channels)
      add_term(&total, (float4)(floats[0][at], floats[1][at], floats[2][at], floats[3][at]));
    ((global Moments*)START(moments))[(share.first_channel + c) * norm.runs + share.run] =
        moments_from(floats[4][c], value_of(total), share.values);
  }
#endif
}

// Runs, and the pixels of each, are taken from the end, where the survey has just left the caches.
kernel GROUP_SIZE(THREADS) void apply(const Runs norm, IN_AS(Wide, formulas), IN(input),
                                      IN(residual), IN(grad_output), IN(output), OUT(result),
                                      OUT(grad_residual)) {
  const Share share = share_of(norm, get_num_groups(0) - 1 - get_group_id(0));
  if (share.length == 0) return;
  Real formula[TERMS_OF_A_FORMULA];
#pragma unroll
  for (int i = 0; i < TERMS_OF_A_FORMULA; ++i)
    formula[i] = of_channels(norm, share, START(formulas) + i * norm.channels, NEEDS_ALIGNMENT);

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(residual) &&
                                STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(output) &&
                                STARTS_ALIGNED(result) && STARTS_ALIGNED(grad_residual)) {
    for (uint first = share.lane; first < share.length; first += AT_ONCE * share.lanes) {
      Real results[AT_ONCE], gradients[AT_ONCE];
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) {
        // A repeated pixel must be this work-item's own, since the call may be in place.
        const uint pixel = first + i * share.lanes;
        const uint at =
            offset_of(norm, share, share.length - 1 - (pixel < share.length ? pixel : first));
        const Real x = load_channels(START(input) + at, aligned);
        const Real of_input =
            (x - formula[ORIGIN] - formula[MEAN]) * formula[SLOPE] + formula[OFFSET];
        gradients[i] = load_gradient(norm, START(grad_output), START(output), at, aligned);
        if (BACKWARD) {
          results[i] = gradients[i] * formula[GAIN] + (norm.training ? of_input : 0);
        } else {
          const Real residual = RESIDUAL ? load_channels(START(residual) + at, aligned) : 0;
          results[i] = activated(activation_of(norm), of_input + residual);
        }
      }
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) {
        const uint pixel = first + i * share.lanes,
                   at = offset_of(norm, share, share.length - 1 - pixel);
        if (pixel >= share.length) continue;
        put_channels(START(result) + at, results[i], norm.accumulate, aligned);
        if (BACKWARD && RESIDUAL && grad_residual_buffer)
          put_channels(START(grad_residual) + at, gradients[i], norm.accumulate, aligned);
      }
    }
  }
}

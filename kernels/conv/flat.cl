// Direct convolution for CPUs, where channels are too few for the matrix core. A work-item copies
// a band of rows into padded planes of one row stride, the input as one plane to each stride phase.
// A tap is then a fixed offset, and the band one long vector, whatever the shape.
//   WIDTH    floats in a native vector
//   RESULTS  channels in the register tile
//   VECTORS  its other side: vectors along the band, or taps for a weight gradient
//   ROOM, MOST_TAPS, MOST_PHASES, MOST_WEIGHTS  sizes of the arrays on the stack
#include "conv/band.cl"

typedef PASTE(float, WIDTH) Vector;
#define VECTOR_AT(pointer) PASTE(vload, WIDTH)(0, pointer)

// The taps of one result phase: their offsets in a source channel's planes, and in a filter.
typedef struct {
  int count;
  int *pixels, *weights;
} Taps;

INLINE void list_taps(Taps* taps, const Flat job, int result_phase) {
  const Side input = job.backward ? job.result : job.source;
  const int reach = (job.filter_height - 1) * job.dilation_y / input.stride_y * job.row_stride +
                    (job.filter_width - 1) * job.dilation_x / input.stride_x;
  taps->count = 0;
  for (int tap = 0; tap < job.filter_height * job.filter_width; ++tap) {
    const int y = tap / job.filter_width * job.dilation_y;
    const int x = tap % job.filter_width * job.dilation_x;
    const int phase = y % input.stride_y * input.stride_x + x % input.stride_x;
    const int shift = y / input.stride_y * job.row_stride + x / input.stride_x;
    if (job.backward && phase != result_phase) continue;
    taps->pixels[taps->count] = job.backward ? reach - shift : phase * input.plane + shift;
    taps->weights[taps->count++] = tap;
  }
}

INLINE void convolve_tile(float* results, int per_result, const float* sources, int source_count,
                          int per_source, global const Element* filters[RESULTS],
                          int weights_per_source, const Taps* taps) {
  Vector tile[RESULTS][VECTORS] = {{0}};
  for (int c = 0; c < source_count; ++c, sources += per_source) {
    for (int tap = 0; tap < taps->count; ++tap) {
      const float* pixels = sources + taps->pixels[tap];
      const long weight = c * weights_per_source + taps->weights[tap];
#pragma unroll
      for (int i = 0; i < RESULTS * VECTORS; ++i) {
        // The shorter side of the tile stays in registers.
        const int q = RESULTS < VECTORS ? i % RESULTS : i / VECTORS;
        const int v = RESULTS < VECTORS ? i / RESULTS : i % VECTORS;
        tile[q][v] += load(filters[q] + weight) * VECTOR_AT(pixels + v * WIDTH);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < RESULTS * VECTORS; ++i) {
    ((Vector*)(results + i / VECTORS * per_result))[i % VECTORS] = tile[i / VECTORS][i % VECTORS];
  }
}

kernel GROUP_SIZE(1) void convolve(const Flat job, IN(source), IN(weights), IN(bias), OUT(result)) {
  float room[ROOM] __attribute__((aligned(64)));
  Taps taps[MOST_PHASES];
  const int phases = job.result.stride_y * job.result.stride_x;
  int of_pixels[MOST_TAPS], of_weights[MOST_TAPS];
  for (int phase = 0, listed = 0; phase < phases; listed += taps[phase++].count) {
    taps[phase] = (Taps){0, of_pixels + listed, of_weights + listed};
    list_taps(&taps[phase], job, phase);
  }
  const int filter = job.filter_height * job.filter_width;
  const int sources = job.source.channels, results = job.result.channels;
  float* sums = room + sources * floats_per_channel(job.source);
  clear_floats(room, sums - room);

  const int first_unit = get_global_id(0) * job.units_per_item;
  for (int i = 0; i < min(job.units_per_item, job.units - first_unit); ++i) {
    const Unit unit = unit_at(job, first_unit + i);
    const int group = unit.image % job.groups;
    if (has_stale_margins(job, unit.source)) clear_floats(room, sums - room);
    import_band(room, START(source), unit.source, unit.image, unit.first_row, job.row_stride);
    for (int first = 0; first < results; first += RESULTS) {
      global const Element* filters[RESULTS];
#pragma unroll
      for (int q = 0; q < RESULTS; ++q) {
        filters[q] = START(weights) + group * sources * results * filter +
                     min(first + q, results - 1) * (job.backward ? filter : sources * filter);
      }
      for (int at = 0; at < job.band_rows * job.row_stride; at += VECTORS * WIDTH) {
        for (int phase = 0; phase < phases; ++phase) {
          convolve_tile(sums + phase * job.result.plane + at, floats_per_channel(job.result),
                        room + at, sources, floats_per_channel(job.source), filters,
                        job.backward ? results * filter : filter, &taps[phase]);
        }
      }
      for (int q = first; q < min(first + RESULTS, results); ++q) {
        export_band(START(result), sums + (q - first) * floats_per_channel(job.result), unit.result,
                    unit.image * results + q, unit.first_row, job.row_stride, job.epilogue,
                    bias_buffer ? load(&START(bias)[group * results + q]) : 0);
      }
    }
  }
}

INLINE float sum_of_lanes(Vector value) {
#if WIDTH == 4
  const float4 four = value;
#elif WIDTH == 8
  const float4 four = value.lo + value.hi;
#else
  const float4 four = (value.lo.lo + value.lo.hi) + (value.hi.lo + value.hi.hi);
#endif
  return (four.s0 + four.s2) + (four.s1 + four.s3);
}

// Adds to sums[filter][weight], from the given filter and weight on. `offsets` says where each
// weight's pixels start.
INLINE void correlate_tile(float* sums, int out_channels, int weights, int first_filter,
                           int first_weight, const float* pixels, const int* offsets,
                           const float* output, int per_filter, int length) {
  const float* lines[RESULTS];
  const float* columns[VECTORS];
#pragma unroll
  for (int q = 0; q < RESULTS; ++q)
    lines[q] = output + min(first_filter + q, out_channels - 1) * per_filter;
#pragma unroll
  for (int v = 0; v < VECTORS; ++v)
    columns[v] = pixels + offsets[min(first_weight + v, weights - 1)];
  Vector tile[RESULTS][VECTORS] = {{0}};
  for (long at = 0; at < length; at += WIDTH) {
#pragma unroll
    for (int i = 0; i < RESULTS * VECTORS; ++i) {
      const int q = RESULTS < VECTORS ? i % RESULTS : i / VECTORS;
      const int v = RESULTS < VECTORS ? i / RESULTS : i % VECTORS;
      tile[q][v] += *(const Vector*)(lines[q] + at) * VECTOR_AT(columns[v] + at);
    }
  }
#pragma unroll
  for (int i = 0; i < RESULTS * VECTORS; ++i) {
    const int q = first_filter + i / VECTORS, v = first_weight + i % VECTORS;
    if (q < out_channels && v < weights)
      sums[q * weights + v] += sum_of_lanes(tile[i / VECTORS][i % VECTORS]);
  }
}

// A work-item takes one group in one split of the batch. Here `units` counts those of one group.
kernel GROUP_SIZE(1) void correlate(const Flat job, IN(input), IN(output), OUT(grad_weights),
                                    OUT(grad_bias)) {
  float room[ROOM] __attribute__((aligned(64)));
  float sums[MOST_WEIGHTS];
  int offsets[MOST_WEIGHTS];
  int of_pixels[MOST_TAPS], of_weights[MOST_TAPS];
  Taps taps = {0, of_pixels, of_weights};
  list_taps(&taps, job, 0);
  const int out_channels = job.result.channels;
  const int weights = job.source.channels * taps.count;
  for (int i = 0; i < weights; ++i) {
    offsets[i] = i / taps.count * floats_per_channel(job.source) + taps.pixels[i % taps.count];
  }
  float* output = room + job.source.channels * floats_per_channel(job.source);
  float* bias_sums = sums + out_channels * weights;
  const int planes = output - room + out_channels * job.result.plane;
  clear_floats(room, planes);
  clear_floats(sums, out_channels * (weights + 1));

  const int group = get_global_id(0) % job.groups;
  const int first_unit = get_global_id(0) / job.groups * job.units_per_item;
  const int length = job.band_rows * job.row_stride;
  for (int i = 0; i < min(job.units_per_item, job.units - first_unit); ++i) {
    const Unit unit = unit_at(job, first_unit + i);
    const int image_group = unit.image * job.groups + group;
    if (has_stale_margins(job, unit.source) || has_stale_margins(job, unit.result))
      clear_floats(room, planes);
    import_band(room, START(input), unit.source, image_group, unit.first_row, job.row_stride);
    import_band(output, START(output), unit.result, image_group, unit.first_row, job.row_stride);
    for (int q = 0; q < out_channels; q += RESULTS) {
      for (int v = 0; v < weights; v += VECTORS) {
        correlate_tile(sums, out_channels, weights, q, v, room, offsets, output, job.result.plane,
                       length);
      }
    }
    for (int q = 0; grad_bias_buffer && q < out_channels; ++q) {
      Vector sum = 0;
      for (int at = 0; at < length; at += WIDTH)
        sum += VECTOR_AT(output + q * job.result.plane + at);
      bias_sums[q] += sum_of_lanes(sum);
    }
  }

  const int first_filter = get_global_id(0) * out_channels;
  for (int i = 0; i < out_channels * weights; ++i) {
    put(START(grad_weights) + first_filter * weights + i, sums[i], job.epilogue.accumulate);
  }
  for (int q = 0; grad_bias_buffer && q < out_channels; ++q) {
    put(START(grad_bias) + first_filter + q, bias_sums[q], job.epilogue.accumulate);
  }
}

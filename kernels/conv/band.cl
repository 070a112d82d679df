// Moves a band of rows between a tensor and the padded planes of conv/flat.cl.
#include "conv/flat.h"
#include "lib/epilogue.cl"

INLINE int floats_per_channel(const Side side) {
  return side.stride_y * side.stride_x * side.plane;
}

INLINE void clear_floats(float* floats, int count) {
  for (int i = 0; i < count; ++i) floats[i] = 0;
}

// The columns [x, y) of a tensor's rows that the planes hold.
INLINE int2 columns_held(const Side side) {
  return (int2)(max(side.left, 0), min(side.width, side.left + side.columns * side.stride_x));
}

// What a work-item has in its planes at one time.
typedef struct {
  Side source, result;
  int image, first_row;  // the first counts groups too, if the units do
} Unit;

INLINE Unit unit_at(const Flat job, int index) {
  const int band = index / job.segments, first_column = index % job.segments * job.segment_columns;
  Unit unit = {job.source, job.result, band / job.bands, band % job.bands * job.band_rows};
  unit.source.left += first_column * job.source.stride_x;
  unit.result.left += first_column * job.result.stride_x;
  return unit;
}

// Whether the planes have margins, in which another segment may have left its pixels.
INLINE bool has_stale_margins(const Flat job, const Side side) {
  const int2 columns = columns_held(side);
  return job.segments > 1 && columns.y - columns.x < side.columns * side.stride_x;
}

// Where column x of a row lies in the row's planes.
INLINE int place_of(const Side side, int x) {
  const uint from_left = x - side.left;
  if (side.stride_x <= 2)
    return side.stride_x == 1 ? from_left : from_left % 2 * side.plane + from_left / 2;
  return from_left % side.stride_x * side.plane + from_left / side.stride_x;
}

// A row's last vector overlaps the one before it, which spares a scalar tail.
INLINE void import_row(float* to, global const Element* from, const Side side, int2 columns) {
  const int step = side.stride_x;
  if (step == 1 && columns.y - columns.x >= 8) {
    to -= side.left;
    for (int x = columns.x; x < columns.y - 8; x += 8) vstore8(LOAD(8, from + x), 0, to + x);
    vstore8(LOAD(8, from + columns.y - 8), 0, to + columns.y - 8);
  } else if (step == 2 && columns.y - columns.x >= 16) {
    for (int next = columns.x; next < columns.y; next += 16) {
      const int x = min(next, columns.y - 16);
      const float16 pixels = LOAD(16, from + x);
      vstore8(pixels.even, 0, to + place_of(side, x));
      vstore8(pixels.odd, 0, to + place_of(side, x + 1));
    }
  } else {
    for (int first = columns.x; first < min(columns.x + step, columns.y); ++first) {
      float* next = to + place_of(side, first);
      for (int x = first; x < columns.y; x += step) *next++ = load(from + x);
    }
  }
}

// The planes must have been cleared: their margins are not written.
INLINE void import_band(float* planes, global const Element* tensor, const Side side,
                        int image_group, int first_row, int row_stride) {
  const int2 columns = columns_held(side);
  for (int c = 0; c < side.channels; ++c, planes += floats_per_channel(side)) {
    global const Element* from =
        tensor + (image_group * side.channels + c) * side.height * side.width;
    int y = side.top + first_row * side.stride_y;
    for (int row = 0; row < side.rows; ++row) {
      for (int phase = 0; phase < side.stride_y; ++phase, ++y) {
        float* to = planes + phase * side.stride_x * side.plane + row * row_stride;
        if (y >= 0 && y < side.height) {
          import_row(to, from + y * side.width, side, columns);
        } else {
          for (int j = 0; j < side.stride_x; ++j) clear_floats(to + j * side.plane, row_stride);
        }
      }
    }
  }
}

INLINE void export_row(global Element* to, const float* from, const Side side,
                       const Epilogue epilogue, float bias) {
  const int step = side.stride_x;
  const int2 columns = columns_held(side);
  if (epilogue.accumulate || step > 2 || columns.y - columns.x < 8) {
    for (int first = columns.x; first < min(columns.x + step, columns.y); ++first) {
      const float* next = from + place_of(side, first);
      for (int x = first; x < columns.y; x += step, ++next) {
        store_result(epilogue, to + x, *next + bias);
      }
    }
    return;
  }
  for (int next = columns.x; next < columns.y; next += 8) {
    const int x = min(next, columns.y - 8);
    const float* at = from + place_of(side, x);
    const float8 value =
        step == 1 ? vload8(0, at)
                  : ((float8)(vload4(0, at), vload4(0, from + place_of(side, x + 1)))).s04152637;
    store_results8(epilogue, to + x, value + bias);
  }
}

INLINE void export_band(global Element* tensor, const float* planes, const Side side, int channel,
                        int first_row, int row_stride, const Epilogue epilogue, float bias) {
  int y = side.top + first_row * side.stride_y;
  for (int row = 0; row < side.rows; ++row) {
    for (int phase = 0; phase < side.stride_y; ++phase, ++y) {
      if (y < 0 || y >= side.height) continue;
      export_row(tensor + (channel * side.height + y) * side.width,
                 planes + phase * side.stride_x * side.plane + row * row_stride, side, epilogue,
                 bias);
    }
  }
}

// The strided core. A work-item finds its place by a walk through the outer axes, and takes a line
// of up to WIDTH elements along the innermost.
#include "lib/view.cl"
#include "strided/types.cl"

INLINE int4 as_vector(const Strides strides) {
  return (int4)(strides.of[0], strides.of[1], strides.of[2], strides.of[3]);
}

// In each of the walk's tensors.
INLINE int4 offsets_at(const Walk walk, uint index) {
  int4 offsets = 0;
#pragma unroll
  for (int axis = 0; axis < MOST_AXES; ++axis) {
    if (axis >= walk.axes) break;
    offsets += next_digit(&index, walk.sizes[axis]) * as_vector(walk.strides[axis]);
  }
  return offsets;
}

#ifdef WIDTH
typedef struct {
  global uchar* start;
  int step, length;
} Line;

INLINE bool is_vector(int type, const Line line) {
  return line.step == 1 && line.length == WIDTH &&
         (!NEEDS_ALIGNMENT || ((size_t)line.start & (WIDTH * bytes_of(type) - 1)) == 0);
}

// A short line repeats its last element.
INLINE global uchar* element_of(int type, const Line line, int i) {
  return element_at(type, line.start, min(i, line.length - 1) * line.step);
}

INLINE Vector load_line(int type, const Line line) {
  if (is_vector(type, line)) return load_vector(type, line.start);
  if (line.step == 0) return load_value(type, line.start);
  Value values[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) values[i] = load_value(type, element_of(type, line, i));
  return PASTE(vload, WIDTH)(0, values);
}

INLINE void store_line(int type, const Line line, Vector vector) {
  if (is_vector(type, line)) {
    store_vector(type, line.start, vector);
    return;
  }
  Value values[WIDTH];
  PASTE(vstore, WIDTH)(vector, 0, values);
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    if (i < line.length) store_value(type, element_at(type, line.start, i * line.step), values[i]);
  }
}
#endif

// The map core: each work-item takes one vector of WIDTH elements of every tensor.
#include "lib/tensor.cl"

#define Real PASTE(float, WIDTH)

INLINE uint first_element(void) { return get_global_id(0) * WIDTH; }

// How many of this work-item's elements exist.
INLINE int elements_here(int elements) { return min(WIDTH, elements - (int)first_element()); }

INLINE bool is_whole(bool narrow, global void* at, int count) {
  return count == WIDTH && is_aligned(WIDTH, narrow, at);
}

#define load_vector(tensor, count) load_typed_vector(TYPED(tensor), count)
INLINE Real load_typed_vector(bool narrow, global void* tensor, int count) {
  global void* at = ELEMENT_AT(narrow, tensor, first_element());
  if (is_whole(narrow, at, count)) return PASTE(load_aligned, WIDTH)(narrow, at);
  if (count == WIDTH) return PASTE(load, WIDTH)(narrow, at);
  float values[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i)
    values[i] = i < count ? load_aligned(narrow, ELEMENT_AT(narrow, at, i)) : 0;
  return PASTE(vload, WIDTH)(0, values);
}

// A load that has a branch of its own is waited for before the next one starts.
INLINE void load_two_vectors(Real vectors[2], global const Element* first,
                             global const Element* second, int count) {
  if (is_whole(TYPED(first + first_element()), count) &&
      is_whole(TYPED(second + first_element()), count)) {
    vectors[0] = LOAD_ALIGNED(WIDTH, first + first_element());
    vectors[1] = LOAD_ALIGNED(WIDTH, second + first_element());
  } else {
    vectors[0] = load_vector(first, count);
    vectors[1] = load_vector(second, count);
  }
}

#define store_vector(tensor, count, value, accumulate) \
  store_typed_vector(TYPED(tensor), count, value, accumulate)
INLINE void store_typed_vector(bool narrow, global void* tensor, int count, Real value,
                               int accumulate) {
  if (accumulate) value += load_typed_vector(narrow, tensor, count);
  global void* at = ELEMENT_AT(narrow, tensor, first_element());
  if (is_whole(narrow, at, count)) {
    PASTE(store_aligned, WIDTH)(narrow, at, value);
  } else if (count == WIDTH) {
    PASTE(store, WIDTH)(narrow, at, value);
  } else {
    float values[WIDTH];
    PASTE(vstore, WIDTH)(value, 0, values);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      if (i < count) store_aligned(narrow, ELEMENT_AT(narrow, at, i), values[i]);
    }
  }
}

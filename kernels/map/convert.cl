// Copies a tensor into one of another type.
#include "map/map.cl"

kernel void convert(int elements, int accumulate, IN(source), OUT_AS(Result, result)) {
  const int count = elements_here(elements);
  if (count > 0) store_vector(START(result), count, load_vector(START(source), count), accumulate);
}

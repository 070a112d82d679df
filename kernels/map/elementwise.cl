// Sums, differences and dropout on the map core.
#include "lib/philox.cl"
#include "map/map.cl"

// scale * factor * (a + sign * b), where `factor` is one number. All but `a` may be null.
kernel void combine(int elements, float scale, float sign, int accumulate, IN_AS(Wide, factor),
                    IN(a), IN(b), OUT(result), OUT(again)) {
  const int count = elements_here(elements);
  if (count <= 0) return;
  if (factor_buffer) scale *= load(START(factor));
  Real value = load_vector(START(a), count);
  if (b_buffer) value += sign * load_vector(START(b), count);
  if (result_buffer) store_vector(START(result), count, scale * value, accumulate);
  if (again_buffer) store_vector(START(again), count, scale * value, accumulate);
}

// Element i is dropped if word i % 4 of counter i / 4 is below the threshold.
kernel void dropout(int elements, uint threshold, float scale, uint seed_low, uint seed_high,
                    int accumulate, IN(input), OUT(output)) {
  const int count = elements_here(elements);
  if (count <= 0) return;
  float factors[WIDTH];
#pragma unroll
  for (int vector = 0; vector < WIDTH / 4; ++vector) {
    const uint4 words = philox(first_element() / 4 + vector, seed_low, seed_high);
    vstore4(words < threshold ? (float4)0 : scale, vector, factors);
  }
  store_vector(START(output), count,
               load_vector(START(input), count) * PASTE(vload, WIDTH)(0, factors), accumulate);
}

// What happens to a sum on its way into a tensor: a bias is added, (leaky) ReLU is applied, and the
// result is stored or accumulated. A main loop only says where each sum goes.
#include "lib/tensor.cl"
#include "lib/view.h"

// A bias goes with the rows or with the columns, so one of these two is 0. `bias` may be null.
INLINE float row_bias(const Epilogue epilogue, global const Weight* bias, int matrix, uint row) {
  return bias && epilogue.bias_per_row ? load(&bias[matrix * epilogue.bias_per_matrix + row]) : 0;
}
INLINE float column_bias(const Epilogue epilogue, global const Weight* bias, int matrix,
                         uint column) {
  return bias && epilogue.bias_per_column ? load(&bias[matrix * epilogue.bias_per_matrix + column])
                                          : 0;
}

// For scalars and vectors alike. The floor keeps ReLU's result 0 at minus infinity.
#define RECTIFY(epilogue, x) \
  ((x) < 0.0f ? fmax((x) * (epilogue).negative_slope, (epilogue).floor) : (x))

// These take sums that have their bias.
INLINE void store_result(const Epilogue epilogue, global Result* at, float sum) {
  put(at, RECTIFY(epilogue, sum), epilogue.accumulate);
}

// For GPUs: four sums of one row. `offsets` are negative past its end.
INLINE void store_results4(const Epilogue epilogue, global Result* row, int4 offsets, float4 sums,
                           bool are_aligned) {
  const float4 results = RECTIFY(epilogue, sums);
  if (offsets.s0 < 0) return;
  if (are_aligned) {
    PUT_ALIGNED(4, row + offsets.s0, results, epilogue.accumulate);
    return;
  }
  put(row + offsets.s0, results.s0, epilogue.accumulate);
  if (offsets.s1 >= 0) put(row + offsets.s1, results.s1, epilogue.accumulate);
  if (offsets.s2 >= 0) put(row + offsets.s2, results.s2, epilogue.accumulate);
  if (offsets.s3 >= 0) put(row + offsets.s3, results.s3, epilogue.accumulate);
}

// For CPUs: eight sums that are adjacent.
INLINE void store_results8(const Epilogue epilogue, global Result* at, float8 sums) {
  const float8 results = epilogue.negative_slope == 1 ? sums : RECTIFY(epilogue, sums);
  PUT(8, at, results, epilogue.accumulate);
}

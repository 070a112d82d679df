// A batch of matrix products, by definition: one work-item to an element of the output.
#include "common.cl"
#include "long_sum.cl"

kernel void matmul(int batch, int m, int n, int k, int transpose_a, int transpose_b, int accumulate,
                   IN(a), IN(b), OUT(output)) {
  const size_t at = get_global_id(0);
  if (at >= batch * m * n) return;
  const int column = (int)at % n;
  const int row = (int)at / n % m;
  const int matrix = (int)at / n / m;
  global const float* a = START(a) + matrix * m * k + (transpose_a ? row : row * k);
  global const float* b = START(b) + matrix * k * n + (transpose_b ? column * k : column);
  LongSum sum = {0};
  for (int i = 0; i < k; ++i)
    add_term(&sum, a[transpose_a ? i * m : i] * b[transpose_b ? i : i * n]);
  put(START(output) + at, value_of(sum), accumulate);
}

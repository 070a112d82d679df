// What the direct GPU kernels share: the column of inputs under a vertical strip of features.

#define REACH ((FILTER_H - 1) * DILATION_Y)
#define FORWARD_WINDOW ((STRIP - 1) * STRIDE_Y + REACH + 1)

// Loads `rows` pixels of column x from `top` down. Those outside the plane are zero.
INLINE void load_column(float* values, const int rows, global const float* plane, int height,
                        int width, int top, int x) {
  const uint visible_rows = (uint)x < width ? height : 0;
  plane += top * width + x;
#pragma unroll
  for (int i = 0; i < rows; ++i) values[i] = (uint)(top + i) < visible_rows ? plane[i * width] : 0;
}

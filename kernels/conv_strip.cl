// What the direct GPU kernels share: the column of inputs under a vertical strip of features.

#define REACH ((FILTER_H - 1) * DILATION_Y)
#define FORWARD_WINDOW ((STRIP - 1) * STRIDE_Y + REACH + 1)

// A place in a plane, which starts at element `plane` of the tensor.
typedef struct {
  global const float* tensor;
  uint plane;
  int height, width, y, x;
} Corner;

// Loads `rows` pixels down from the corner, `shift` columns to its right. Those outside the plane
// are zero. The index is summed unsigned, which keeps compilers from holding a 64-bit address for
// each pixel, and the shift is added last, where it is free.
INLINE void load_column(float* values, const int rows, const Corner corner, int shift,
                        bool wanted) {
  const uint visible_rows = wanted && (uint)(corner.x + shift) < corner.width ? corner.height : 0;
  const uint first = corner.plane + (uint)corner.y * corner.width + corner.x;
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    global const float* pixel = corner.tensor + (int)(first + (uint)i * corner.width);
    values[i] = (uint)(corner.y + i) < visible_rows ? pixel[shift] : 0;
  }
}

// For CPUs: the pixels of up to eight planes of a tensor, as the lanes of vectors on the stack.
#include "lib/epilogue.cl"
#include "lib/transpose8.cl"

// A stretch of each of `lanes` planes that lie `pitch` apart.
typedef struct {
  int lanes, pitch, pixels;
} Lanes;

// The last block of pixels overlaps the one before it. Lanes past the last plane repeat that.
INLINE void import_planes(float8* pixels, global const Element* planes, const Lanes of) {
  for (int next = 0; of.pixels >= 8 && next < of.pixels; next += 8) {
    const int at = min(next, of.pixels - 8);
    float8 block[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) block[i] = LOAD(8, planes + min(i, of.lanes - 1) * of.pitch + at);
    transpose8(block);
#pragma unroll
    for (int i = 0; i < 8; ++i) pixels[at + i] = block[i];
  }
  for (int i = 0; of.pixels < 8 && i < 8 * of.pixels; ++i)
    ((float*)pixels)[i] = load(planes + min(i % 8, of.lanes - 1) * of.pitch + i / 8);
}

INLINE void export_planes(global Result* planes, const Lanes of, const float8* pixels,
                          const Epilogue epilogue) {
  int at = 0;
  for (; at + 8 <= of.pixels; at += 8) {
    float8 block[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) block[i] = pixels[at + i];
    transpose8(block);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (i < of.lanes) store_results8(epilogue, planes + i * of.pitch + at, block[i]);
    }
  }
  for (; at < of.pixels; ++at) {
    for (int i = 0; i < of.lanes; ++i)
      store_result(epilogue, planes + i * of.pitch + at, ((const float*)pixels)[8 * at + i]);
  }
}

INLINE void fill(float8* pixels, int count, float8 value) {
  for (int i = 0; i < count; ++i) pixels[i] = value;
}

// AVX512-BF16's dot product as an atom. Each lane adds the products of a pair of bfloat16 in a with
// a pair in b. A pair is kept in the bits of a float.
//   STAND_IN  whether plain OpenCL C stands in for it
#define Words PASTE(uint, WIDTH)
#define AS_WORDS PASTE(as_uint, WIDTH)
#define AS_VECTOR PASTE(as_float, WIDTH)

INLINE Vector multiply_atom(Vector sums, Vector a, Vector b) {
#if STAND_IN
  sums += AS_VECTOR(AS_WORDS(a) & 0xffff0000u) * AS_VECTOR(AS_WORDS(b) & 0xffff0000u);
  sums += AS_VECTOR(AS_WORDS(a) << 16) * AS_VECTOR(AS_WORDS(b) << 16);
#else
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#endif
  return sums;
}

// Joins each depth of b with the next, in place. A last odd one gets a zero.
INLINE void pair_rows(float* panel, int depth) {
  Vector* rows = (Vector*)panel;
  for (int k = 0; k < depth; k += 2) {
#pragma unroll
    for (int j = 0; j < VECTORS; ++j) {
      const Words second = k + 1 < depth ? AS_WORDS(rows[(k + 1) * VECTORS + j]) : (Words)0;
      rows[k / 2 * VECTORS + j] = AS_VECTOR(AS_WORDS(rows[k * VECTORS + j]) >> 16 | second);
    }
  }
}

// Sixteen depths from k, of a row of a.
INLINE void keep_sixteen(float* row, int k, float16 values) {
  *(float8*)(row + k / 2) = as_float8(convert_ushort16(as_uint16(values) >> 16));
}

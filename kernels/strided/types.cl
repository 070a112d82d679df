// How the strided core loads and stores a tensor of any type. A type that is known to the compiler
// leaves only its own code.
//   INTEGERS         whether a Value is a long; else it is a float
//   WIDTH            of a Vector, if the program has any
//   NEEDS_ALIGNMENT  whether vectors are moved only where they are aligned
#include "lib/tensor.cl"
#include "strided/walk.h"

#if INTEGERS
#define Value long
#define Mask long  // what a comparison of vectors gives
#define TYPE_OF_VALUES TYPE_INT64
#else
#define Value float
#define Mask int
#define TYPE_OF_VALUES TYPE_FLOAT32
#endif

// Offsets count elements, as they do for any tensor.
#define ANY(name) OUT_AS(uchar, name)
#define AT(type, name, offset) element_at(type, name##_buffer, name##_offset + (offset))

INLINE int bytes_of(int type) {
  return type == TYPE_INT64                              ? 8
         : type == TYPE_BOOLEAN || type == TYPE_UINT8    ? 1
         : type == TYPE_FLOAT16 || type == TYPE_BFLOAT16 ? 2
                                                         : 4;
}

INLINE global uchar* element_at(int type, global uchar* start, long index) {
  return start + index * bytes_of(type);
}

#define DEFINE_TYPED_ACCESS(name, n, READ, WRITE, READ_BITS, WRITE_BITS)                          \
  INLINE PASTE(Value, n) load_##name(int type, global uchar* at) {                                \
    if (type == TYPE_FLOAT32) return TO_VALUES(n)(READ(float, at));                               \
    if (type == TYPE_INT32) return TO_VALUES(n)(READ(int, at));                                   \
    if (type == TYPE_INT64) return TO_VALUES(n)(READ(long, at));                                  \
    if (bytes_of(type) == 1) return TO_VALUES(n)(READ(uchar, at));                                \
    const ushort##n bits = READ_BITS(ushort, at);                                                 \
    return TO_VALUES(n)(type == TYPE_FLOAT16 ? WIDEN_FLOAT16(n, bits) : WIDEN_BFLOAT16(n, bits)); \
  }                                                                                               \
  INLINE void store_##name(int type, global uchar* at, PASTE(Value, n) value) {                   \
    const float##n real = convert_float##n(value);                                                \
    ushort##n rounded;                                                                            \
    if (type == TYPE_FLOAT32) {                                                                   \
      WRITE(float, at, real);                                                                     \
    } else if (type == TYPE_INT32) {                                                              \
      WRITE(int, at, convert_int##n(convert_long##n##_sat(value)));                               \
    } else if (type == TYPE_INT64) {                                                              \
      WRITE(long, at, convert_long##n##_sat(value));                                              \
    } else if (type == TYPE_BOOLEAN) {                                                            \
      WRITE(uchar, at, convert_uchar##n(value != 0) & (uchar)1);                                  \
    } else if (type == TYPE_UINT8) {                                                              \
      WRITE(uchar, at, convert_uchar##n(convert_long##n##_sat(value)));                           \
    } else if (type == TYPE_FLOAT16) {                                                            \
      ROUND_TO_FLOAT16(n, real, rounded);                                                         \
      WRITE_BITS(ushort, at, rounded);                                                            \
    } else {                                                                                      \
      ROUND_TO_BFLOAT16(n, real, rounded);                                                        \
      WRITE_BITS(ushort, at, rounded);                                                            \
    }                                                                                             \
  }
#define TO_VALUES(n) PASTE(PASTE(convert_, Value), n)

#define READ_ONE(Type, at) *(global Type*)(at)
#define WRITE_ONE(Type, at, value) *(global Type*)(at) = (value)
DEFINE_TYPED_ACCESS(value, , READ_ONE, WRITE_ONE, READ_ONE, WRITE_ONE)

// A float would not hold every index.
INLINE long load_index(int type, global uchar* at) {
  return type == TYPE_INT32 ? READ_ONE(int, at) : READ_ONE(long, at);
}

INLINE void store_index(int type, global uchar* at, int index) {
  type == TYPE_INT32 ? (WRITE_ONE(int, at, index)) : (WRITE_ONE(long, at, index));
}

#ifdef WIDTH
#define Vector PASTE(Value, WIDTH)
#if NEEDS_ALIGNMENT
#define READ_VECTOR(Type, at) READ_ONE(PASTE(Type, WIDTH), at)
#define WRITE_VECTOR(Type, at, value) WRITE_ONE(PASTE(Type, WIDTH), at, value)
#else
#define READ_VECTOR(Type, at) PASTE(vload, WIDTH)(0, (global Type*)(at))
#define WRITE_VECTOR(Type, at, value) PASTE(vstore, WIDTH)(value, 0, (global Type*)(at))
#endif
#if NEEDS_ALIGNMENT && WIDTH == 8
#define READ_NARROW(Type, at) as_ushort8(as_opaque(READ_ONE(uint4, at)))
#define WRITE_NARROW(Type, at, bits) STORE_BITS8(at, bits)
#else
#define READ_NARROW READ_VECTOR
#define WRITE_NARROW WRITE_VECTOR
#endif
#define DEFINE_VECTOR_ACCESS(n) \
  DEFINE_TYPED_ACCESS(vector, n, READ_VECTOR, WRITE_VECTOR, READ_NARROW, WRITE_NARROW)
DEFINE_VECTOR_ACCESS(WIDTH)
#endif

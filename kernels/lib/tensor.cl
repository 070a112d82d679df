// How tensors are stored. No other kernel knows: it holds pointers to the types below, and computes
// in float. They are structs so that the compiler refuses any access that does not come through
// here.
//   Element, Result, Weight  Wide or Narrow: the types of a program's operands, of its results if
//                            those may differ, and of its weights or bias if those may
#include "lib/narrow.cl"

typedef struct {
  float stored;
} Wide;

typedef struct {
  ushort stored;
} Narrow;

// Of labels and lengths.
typedef struct {
  int stored;
} Integer;

#if HAS_NARROW
#define IF_NARROW(narrow, then, otherwise) ((narrow) ? (then) : (otherwise))
#else
#define IF_NARROW(narrow, then, otherwise) (otherwise)
typedef Wide Element, Result, Weight;
#endif

// A tensor argument is a buffer and an offset in elements. START gives its first element, and
// OPTIONAL the same or null. Scratch that only one family reads may have any type.
#define IN_AS(Type, name) global const Type *name##_buffer, long name##_offset
#define OUT_AS(Type, name) global Type *name##_buffer, long name##_offset
#define IN(name) IN_AS(Element, name)
#define OUT(name) OUT_AS(Element, name)
#define START(name) (name##_buffer + name##_offset)
#define OPTIONAL(name) (name##_buffer ? START(name) : 0)

// OpenCL C has no overloading. A function for both types takes TYPED(pointer), which is a constant
// `narrow` and an untyped address, and steps from that with ELEMENT_AT.
#define IS_NARROW(at) (sizeof((at)->stored) == 2)
#define TYPED(at) IS_NARROW(at), (global void*)(at)
#define ELEMENT_AT(narrow, start, index)                               \
  IF_NARROW(narrow, (global void*)((global Narrow*)(start) + (index)), \
            (global void*)((global Wide*)(start) + (index)))

#define LOAD_NARROW(at) widened(*(global ushort*)(at))
#define LOAD_NARROW2(at) widened_word(*(global uint*)(at))
#define LOAD_NARROW4(at) widened4(*(global ushort4*)(at))
#define LOAD_NARROW8(at) widened_words(as_opaque(*(global uint4*)(at)))
#define LOAD_NARROW16(at) widened16(*(global ushort16*)(at))
#define STORE_BITS(at, bits) (*(global ushort*)(at) = (bits))
#define STORE_BITS2(at, bits) (*(global uint*)(at) = as_uint(bits))
#define STORE_BITS4(at, bits) (*(global ushort4*)(at) = (bits))
#define STORE_BITS8(at, bits) (*(global uint4*)(at) = as_opaque(as_uint4(bits)))
#define STORE_BITS16(at, bits) (*(global ushort16*)(at) = (bits))

// For `n` adjacent elements, as a vector of floats. A GPU moves one in a single instruction only if
// it is known to be aligned.
#define DEFINE_ALIGNED_ACCESS(n)                                               \
  INLINE float##n load_aligned##n(bool narrow, global void* at) {              \
    return IF_NARROW(narrow, LOAD_NARROW##n(at), *(global float##n*)at);       \
  }                                                                            \
  INLINE void store_aligned##n(bool narrow, global void* at, float##n value) { \
    IF_NARROW(narrow, (void)STORE_BITS##n(at, narrowed##n(value)),             \
              (void)(*(global float##n*)at = value));                          \
  }
#define DEFINE_ACCESS(n)                                                    \
  DEFINE_ALIGNED_ACCESS(n)                                                  \
  INLINE float##n load##n(bool narrow, global void* at) {                   \
    return IF_NARROW(narrow, widened##n(vload##n(0, (global ushort*)at)),   \
                     vload##n(0, (global float*)at));                       \
  }                                                                         \
  INLINE void store##n(bool narrow, global void* at, float##n value) {      \
    IF_NARROW(narrow, vstore##n(narrowed##n(value), 0, (global ushort*)at), \
              vstore##n(value, 0, (global float*)at));                      \
  }
DEFINE_ALIGNED_ACCESS()
DEFINE_ACCESS(2)
DEFINE_ACCESS(4)
DEFINE_ACCESS(8)
DEFINE_ACCESS(16)

INLINE bool is_aligned(int width, bool narrow, global void* at) {
  return (size_t)at % (width * (narrow ? sizeof(Narrow) : sizeof(Wide))) == 0;
}

// Writes a result. The old value is not even read unless it is to be added to: it may be NaN.
INLINE void put_element(bool narrow, global void* at, float value, int accumulate) {
  store_aligned(narrow, at, accumulate ? load_aligned(narrow, at) + value : value);
}

#define load(at) load_aligned(TYPED(at))
#define store(at, value) store_aligned(TYPED(at), value)
#define put(at, value, accumulate) put_element(TYPED(at), value, accumulate)
INLINE int load_integer(global const Integer* at) { return at->stored; }

#define LOAD(width, at) PASTE(load, width)(TYPED(at))
#define STORE(width, at, value) PASTE(store, width)(TYPED(at), value)
#define PUT(width, at, value, accumulate) \
  STORE(width, at, (accumulate) ? LOAD(width, at) + (value) : (value))

#define IS_ALIGNED(width, at) is_aligned(width, TYPED(at))
#define LOAD_ALIGNED(width, at) PASTE(load_aligned, width)(TYPED(at))
#define STORE_ALIGNED(width, at, value) PASTE(store_aligned, width)(TYPED(at), value)
#define PUT_ALIGNED(width, at, value, accumulate) \
  STORE_ALIGNED(width, at, (accumulate) ? LOAD_ALIGNED(width, at) + (value) : (value))

// `width` elements as they are stored: one, two of 16 bits, or 16 bytes. That takes fewer registers
// than their floats, and does not wait for the load. UNPACK gives the floats.
#define PACKED(width) PASTE(PACKED_, width)
#define PACKED_1 uint
#define PACKED_2 uint
#define PACKED_4 uint4
#define PACKED_8 uint4
#define LOAD_PACKED(width, at, aligned) PASTE(LOAD_PACKED_, width)(at, aligned)
#define LOAD_PACKED_1(at, aligned) \
  IF_NARROW(IS_NARROW(at), *(global const ushort*)(at), *(global const uint*)(at))
#define LOAD_PACKED_2(at, aligned) \
  ((aligned) ? *(global const uint*)(at) : as_uint(vload2(0, (global const ushort*)(at))))
#define LOAD_PACKED_4(at, aligned) \
  ((aligned) ? as_opaque(*(global const uint4*)(at)) : vload4(0, (global const uint*)(at)))
#define LOAD_PACKED_8(at, aligned)                   \
  ((aligned) ? as_opaque(*(global const uint4*)(at)) \
             : as_uint4(vload8(0, (global const ushort*)(at))))
#define UNPACK(width, packed) PASTE(UNPACK_, width)(packed)
#define UNPACK_1(bits) IF_NARROW(sizeof(Element) == 2, widened(bits), as_float(bits))
#define UNPACK_2 widened_word
#define UNPACK_4 as_float4
#define UNPACK_8 widened_words

// A weight as an operand: rounded to Element, as the matrix units need it.
INLINE float load_weight(global const Weight* at) {
  return IF_NARROW(sizeof(Element) < sizeof(Weight), widened(narrowed(load(at))), load(at));
}

// On Intel's sub-groups, of a tensor of floats: lane i gets elements i, i + the sub-group's size,
// and so on.
#define LOAD_BLOCK(width, at) \
  PASTE(as_float, width)(PASTE(intel_sub_group_block_read, width)((global const uint*)(at)))

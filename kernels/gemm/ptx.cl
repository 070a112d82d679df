// All that the matrix-unit main loops share of NVIDIA's instruction set (sm_80 and later).
//   STAND_IN  whether plain OpenCL C stands in for it; only the block loops allow that
#include "lib/tensor.cl"

#if STAND_IN
INLINE void start_copy_piece(local uchar* to, global const Element* from, bool wanted) {
  *(local uint4*)to = wanted ? *(global const uint4*)from : 0;
}
INLINE uint as_uniform(uint value) { return value; }
INLINE void commit_copies(void) {}
INLINE void await_copies(void) {}
INLINE void await_warp(void) { barrier(CLK_LOCAL_MEM_FENCE); }
#else
// An instruction that no build option allows. The library uncovers it in the program's binary.
#define ON_SM_90A(instruction) "//@ " instruction "\n"
// The first build is wanted only for its text, so this leaves the assembler nothing to do in it.
#define SKIP_UNLESS_ON_SM_90A() __asm__ volatile(ON_SM_90A("/*") "exit;\n" ON_SM_90A("*/"))

INLINE uint local_address(local const void* pointer) { return (uint)(size_t)pointer; }

// These start copying one float, or an aligned four, to a local address. Unless it is `wanted`,
// they read nothing and write zeros.
#define DEFINE_COPY(name, cache, bytes)                                            \
  INLINE void name(uint to, global const Element* from, bool wanted) {             \
    __asm__ volatile("{ .reg .pred skip; setp.eq.u32 skip, %2, 0; cp.async." cache \
                     ".shared.global [%0], [%1], " bytes ", skip; }" ::"r"(to),    \
                     "l"(from), "r"((uint)wanted));                                \
  }

DEFINE_COPY(start_copy1, "ca", "4")
DEFINE_COPY(start_copy4, "cg", "16")

// The same for 16 bytes of any type.
INLINE void start_copy_piece(local uchar* to, global const Element* from, bool wanted) {
  start_copy4(local_address(to), from, wanted);
}

// Ends a batch of copies.
INLINE void commit_copies(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for this work-item's copies of the oldest of the STAGES - 1 batches in flight.
INLINE void await_copies(void) {
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
}

INLINE void await_all_copies(void) { __asm__ volatile("cp.async.wait_all;" ::: "memory"); }

// For a value that all lanes share. The assembler then knows it, and keeps one copy.
INLINE uint as_uniform(uint value) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
  return value;
}

// A barrier for one warp.
INLINE void await_warp(void) { __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

// Each lane of a warp names a row of four words, and each eight rows are a matrix. Of each matrix,
// lane l gets word l % 4 of row l / 4; or that of its transpose as 8 x 8 halves of words.
#define DEFINE_LOAD(name, modifier)                           \
  INLINE uint4 name(uint row) {                               \
    uint a, b, c, d;                                          \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" modifier \
                     ".shared.b16 {%0, %1, %2, %3}, [%4];"    \
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d)     \
                     : "r"(row)                               \
                     : "memory");                             \
    return (uint4)(a, b, c, d);                               \
  }
DEFINE_LOAD(load_matrices, "")
DEFINE_LOAD(load_transposed_matrices, ".trans")

// The units drop an operand's low 13 bits. Scaling it up by half of what that loses on average
// removes the bias, in one instruction where cvt.rna takes three.
INLINE uint round_to_tf32(float value) { return as_uint(value * (1 + 0.32f / 1024)); }

// The mask is hidden from the assembler, which would otherwise see that the units apply it anyway,
// and spend two moves for each mask that it saves.
INLINE uint truncate_to_tf32(float value) { return as_uint(value) & 0xffffe000u * get_work_dim(); }

// A warp's c + a * b, where a is 16 x 8 and b is 8 x 8. With g = lane / 4 and t = lane % 4, a lane
// holds a[g][t], a[g + 8][t], a[g][t + 4], a[g + 8][t + 4]; b[t][g], b[t + 4][g]; and c[g][2t],
// c[g][2t + 1], c[g + 8][2t], c[g + 8][2t + 1].
#define DEFINE_MULTIPLY(name, shape_and_types)                                   \
  INLINE float4 name(uint4 a, uint2 b, float4 c) {                               \
    float c0 = c.s0, c1 = c.s1, c2 = c.s2, c3 = c.s3;                            \
    __asm__("mma.sync.aligned." shape_and_types                                  \
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"   \
            : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)                             \
            : "r"(a.s0), "r"(a.s1), "r"(a.s2), "r"(a.s3), "r"(b.s0), "r"(b.s1)); \
    return (float4)(c0, c1, c2, c3);                                             \
  }

DEFINE_MULTIPLY(multiply_tf32, "m16n8k8.row.col.f32.tf32.tf32.f32")
// Each element of a and b is a pair, and their product is the pairs' dot product. A program for
// float32 has pairs of bfloat16.
DEFINE_MULTIPLY(multiply_pairs, "m16n8k16.row.col.f32." NARROW_NAME "." NARROW_NAME ".f32")
#endif

// The channels core, for NHWC: a work-item takes a vector of adjacent channels, and its neighbours
// the next ones.
//   WIDTH            channels in a vector; it divides their number
//   NEEDS_ALIGNMENT  whether an aligned vector moves faster than another, as on a GPU
#include "lib/tensor.cl"

#if WIDTH == 1
#define WITH_WIDTH(name) name
#define vector_of(numbers) (numbers)[0]
#define ANY(truths) (truths)
#define load_channels(at, aligned) load(at)
#define store_channels(at, value, aligned) store(at, value)
#else
#define WITH_WIDTH(name) PASTE(name, WIDTH)
#define vector_of(numbers) WITH_WIDTH(vload)(0, numbers)
#define ANY any
#define load_channels(at, aligned) ((aligned) ? LOAD_ALIGNED(WIDTH, at) : LOAD(WIDTH, at))
#define store_channels(at, value, aligned) \
  ((aligned) ? STORE_ALIGNED(WIDTH, at, value) : STORE(WIDTH, at, value))
#endif
#define Real WITH_WIDTH(float)

#define put_channels(at, value, accumulate, aligned) \
  store_channels(at, (accumulate) ? load_channels(at, aligned) + (value) : (value), aligned)

// Compiles what follows once for each value of `aligned`, so that no load has a branch of its own.
// An argument that is null counts as aligned.
#define STARTS_ALIGNED(name) (name##_offset % WIDTH == 0 && IS_ALIGNED(WIDTH, name##_buffer))
#define AT_ITS_ALIGNMENT(aligned, all_start_aligned)                  \
  _Pragma("unroll") for (int aligned = 0; aligned <= NEEDS_ALIGNMENT; \
                         ++aligned) if (!NEEDS_ALIGNMENT || aligned == (all_start_aligned))

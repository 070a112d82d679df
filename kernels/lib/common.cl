// What every program uses.

#define INLINE static inline __attribute__((always_inline))
#define GROUP_SIZE(items) __attribute__((reqd_work_group_size(items, 1, 1)))

#ifdef INTEL_16_LANES  // by a build option
#define kernel __kernel __attribute__((intel_reqd_sub_group_size(16)))
#endif

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

// A work-item's index in a grid that is launched in pieces, of which this one starts at
// `first_group`.
INLINE ulong item_index(uint first_group) {
  return (ulong)first_group * get_local_size(0) + get_global_id(0);
}

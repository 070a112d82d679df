#include "strided/indices.h"
#include "strided/types.cl"

// Its place on the axis. One that is out of range gives -1, and is left for the host to report.
INLINE int place_of(const Indexed axis, global uchar* at, global BadIndex* report) {
  const long index = load_index(axis.type, at);
  if (index >= axis.least && index < axis.size) return index < 0 ? index + axis.size : index;
  if (atomic_cmpxchg(&report->size, 0, axis.size) == 0) {
    report->low = index;
    report->high = index >> 32;
  }
  return -1;
}

// Turns volumes into images whose channels include the filter's depth, and back.
//   FROM_TYPE, TO_TYPE
#include "conv/volumes.h"
#include "strided/lines.cl"

kernel void copy_planes(const PlaneCopy job, ANY(from), ANY(to)) {
  uint index = get_global_id(0);
  if (index >= job.items) return;
  const int column = next_digit(&index, job.lines) * WIDTH,
            length = min(WIDTH, job.length - column);
  const int4 across = as_vector(job.across), at = offsets_at(job.outer, index) + column * across;
  const Line to = {AT(TO_TYPE, to, at.s1), across.s1, length};
  Vector sum = job.accumulate ? load_line(TO_TYPE, to) : 0;
  for (int tap = 0; tap < job.taps; ++tap) {
    const int reached = job.first_plane + at.s2 + tap * job.planes_per_tap;
    uint plane = max(reached, 0);
    if (next_digit(&plane, job.stride) != 0 || reached < 0 || plane >= job.planes) continue;
    sum += load_line(FROM_TYPE, (Line){AT(FROM_TYPE, from,
                                          at.s0 + tap * job.per_tap + (int)plane * job.per_plane),
                                       across.s0, length});
  }
  store_line(TO_TYPE, to, sum);
}

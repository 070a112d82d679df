// Cumulative sums and products. A work-item takes a chunk of a line.
#include "strided/lines.cl"
#include "strided/scan.h"

INLINE Value joined(const Scanning job, Value a, Value b) { return job.multiplies ? a * b : a + b; }

// With no output, it writes each chunk's total. Otherwise it reads those, which have been scanned.
kernel void scan(const Scanning job, ANY(input), OUT_AS(Value, totals), ANY(output)) {
  if (get_global_id(0) >= job.items) return;
  const int4 at = offsets_at(job.chunks, get_global_id(0)), along = as_vector(job.along);
  const int length = min(job.chunk, job.length - at.s3 * job.chunk);
  const Value nothing = job.multiplies;
  const Value before = output_buffer && at.s3 > 0 ? START(totals)[at.s2 - along.s2] : nothing;
  Value total = nothing;
  for (int i = 0; i < length; ++i) {
    total = joined(job, total,
                   load_value(job.input_type, AT(job.input_type, input, at.s0 + i * along.s0)));
    if (output_buffer)
      store_value(job.output_type, AT(job.output_type, output, at.s1 + i * along.s1),
                  joined(job, before, total));
  }
  if (!output_buffer) START(totals)[at.s2] = total;
}

// Deals an image's pixels out to sub-images, and collects them again.
#include "conv/sub_images.h"
#include "lib/tensor.cl"
#include "lib/view.cl"

// Where this work-item's element lies in the whole images, or -1 past their edge.
INLINE int whole_index(const SubImages job) {
  uint image = get_global_id(0);
  const uint channel = next_digit(&image, job.inner);
  uint x = next_digit(&image, job.sub_width) * job.dilation_x.value;
  uint y = next_digit(&image, job.sub_height) * job.dilation_y.value;
  const uint plane = next_digit(&image, job.planes);
  x += next_digit(&image, job.dilation_x);
  y += next_digit(&image, job.dilation_y);
  const uint pixel = ((image * job.planes.value + plane) * job.height + y) * job.width + x;
  return y < job.height & x < job.width ? (int)(pixel * job.inner.value + channel) : -1;
}

kernel void deal_out(const SubImages job, IN(whole), OUT(parts)) {
  if (get_global_id(0) >= job.items) return;
  const int at = whole_index(job);
  store(START(parts) + get_global_id(0), at >= 0 ? load(START(whole) + at) : 0);
}

kernel void collect(const SubImages job, IN_AS(Wide, parts), OUT_AS(Result, whole)) {
  if (get_global_id(0) >= job.items) return;
  const int at = whole_index(job);
  if (at >= 0) put(START(whole) + at, load(START(parts) + get_global_id(0)), job.accumulate);
}

#include "ops/conv2d/images.hpp"

#include "cores/reduce.hpp"

namespace kernpick::detail {

Source covering(Plan& plan, const Images& images, Range y, Range x) {
  Source source{images, {std::max<Index>(-y.first, 0), std::max<Index>(-x.first, 0)}};
  source.size = {source.origin.height + std::max(y.end, images.size.height),
                 source.origin.width + std::max(x.end, images.size.width)};
  if (source.size == images.size) return source;
  const Size2d origin{source.origin.height, source.origin.width * images.pixel_stride()};
  source.base = pad(plan, images.planes(), origin, source.planes().size).base;
  return source;
}

void add_bias_gradient(Plan& plan, const Images& gradient, Address sums, bool accumulate) {
  sum_rows(plan, gradient.channels_by_pixels(1),
           Destination::vector(sums, gradient.channels, accumulate));
}

}  // namespace kernpick::detail

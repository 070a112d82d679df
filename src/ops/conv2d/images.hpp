#pragma once

#include "cores/copy.hpp"

namespace kernpick::detail {

constexpr Index area(Size2d size) { return volume({size.height, size.width}); }

// A tensor of images, or of filters, in either layout.
struct Images {
  Address base;
  Index count, channels;
  Size2d size;
  Layout layout;

  [[nodiscard]] bool is_channels_last() const { return layout == Layout::nhwc; }
  [[nodiscard]] Index pixel_stride() const { return is_channels_last() ? channels : 1; }
  [[nodiscard]] Index row_stride() const { return size.width * pixel_stride(); }
  [[nodiscard]] Index channel_stride() const { return is_channels_last() ? 1 : area(size); }
  [[nodiscard]] Index image_stride() const { return channels * area(size); }
  [[nodiscard]] Index elements() const { return count * image_stride(); }

  // The rectangles that it is made of in memory. In NHWC a row of one has all of its channels.
  [[nodiscard]] Planes planes() const {
    return {base, is_channels_last() ? count : count * channels, {size.height, row_stride()}};
  }

  // For each of so many groups, its channels by the pixels of all images.
  [[nodiscard]] View channels_by_pixels(Index groups) const {
    const Axis pixels = is_channels_last()
                            ? Axis{batch_level(count * area(size), channels)}
                            : Axis{batch_level(count, image_stride()), {area(size), 1}};
    return {base,
            {Level{channels / groups, channel_stride()}},
            pixels,
            channels / groups * channel_stride()};
  }

  // An axis through some channels and taps, in the order in which a filter has them.
  [[nodiscard]] Axis in_filter_order(Level of_channels, Level down, Level across) const {
    return is_channels_last() ? Axis{down, across, of_channels} : Axis{of_channels, down, across};
  }
};

// Images, and where pixel (0, 0) of the unpadded ones lies in them.
struct Source : Images {
  Size2d origin{0};

  [[nodiscard]] Address at(Index y, Index x) const {
    return base + ((origin.height + y) * row_stride() + (origin.width + x) * pixel_stride());
  }
};

// The pixels [first, end) of one axis.
struct Range {
  Index first, end;

  bool operator==(const Range&) const = default;
};

// The images themselves if they have all of these pixels, and else a padded copy in scratch.
Source covering(Plan& plan, const Images& images, Range y, Range x);

// The sum of each channel of a gradient.
void add_bias_gradient(Plan& plan, const Images& gradient, Address sums, bool accumulate);

}  // namespace kernpick::detail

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

  // An axis through some channels and taps, in the order in which a filter has them.
  [[nodiscard]] Axis in_filter_order(Level of_channels, Level down, Level across) const {
    return is_channels_last() ? Axis{down, across, of_channels} : Axis{of_channels, down, across};
  }
};

}  // namespace kernpick::detail

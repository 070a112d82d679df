#pragma once

#include "ops/conv2d/pass.hpp"
#include "ops/job.hpp"

namespace kernpick::detail {

// Conv3d's job. The geometry is that of one plane of depth.
struct Volumes : Invocation {
  Geometry geometry;
  Extent z;
  bool bias;
  Layout layout;

  // The planes of a volume, or of a filter, count as further rows.
  [[nodiscard]] Images inputs(Address base = {}) const {
    return {base,
            batch,
            geometry.groups * geometry.channels,
            {volume({z.input, geometry.y.input}), geometry.x.input},
            layout};
  }
  [[nodiscard]] Images outputs(Address base = {}) const {
    return {base,
            batch,
            geometry.groups * geometry.out_channels,
            {volume({z.output, geometry.y.output}), geometry.x.output},
            layout};
  }
  [[nodiscard]] Images filters(Address base = {}) const {
    return {base,
            geometry.groups * geometry.out_channels,
            geometry.channels,
            {volume({z.filter, geometry.y.filter}), geometry.x.filter},
            layout};
  }
};

// Those of 2-D convolution, on images whose channels include the filter's depth.
std::vector<Family<Volumes>> stacked_families();

// Those of a family of block loops that need no such copy. Most problems have none.
std::vector<CandidateFor<Volumes>> unstacked_candidates(const Volumes& tuned, const Target& target,
                                                        const MainLoopFamily& family);

}  // namespace kernpick::detail

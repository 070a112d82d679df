// Gathers and scatters, on the strided core.
#pragma once

#include "cores/strided/walk.hpp"

namespace kernpick::detail {

// The indices name places along one axis: a gather's input's, or a scatter's output's.
struct Indexing {
  StridedTensor input{}, indices{}, output{};
  Index axis = 0;
  bool accumulate = false;
  bool counts_from_the_end = true;  // for a negative index
  Index skipped = -1;               // a place that a scatter leaves alone
};

void add_gather(Plan& plan, const Indexing& job);
void add_scatter(Plan& plan, const Indexing& job);
void add_gather_reference(Plan& plan, const Indexing& job);
void add_scatter_reference(Plan& plan, const Indexing& job);

// For a trial. They name few places, since the scatter's reference goes through all of the indices
// for each place that is named.
Values trial_indices(Index places);

}  // namespace kernpick::detail

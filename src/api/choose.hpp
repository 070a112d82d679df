// How a layer comes by its kernel: from the cache, from a race, or by a guess.
#pragma once

#include <vector>

#include "api/lineup.hpp"

namespace kernpick::detail {

struct Chosen {
  Entrant entrant;
  Report report;
};

// `added` are the user's candidates, which race first and are never stored.
Chosen choose(ContextState& context, const Task& task, const std::vector<Entrant>& added);

// Throws unless the candidate exists and can be used.
Chosen choose_by_name(ContextState& context, const Task& task, const std::string& name);

}  // namespace kernpick::detail

#pragma once

#include <gmock/gmock.h>

#include <stdexcept>

namespace training {

// Matches a function that throws an error with all these parts in its message.
template <class... Parts>
auto FailsWith(const Parts&... parts) {
  return testing::ThrowsMessage<std::runtime_error>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace training

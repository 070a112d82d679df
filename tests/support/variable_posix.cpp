#include <cstdlib>

#include "support/support.hpp"

namespace kernpick::test {

void Variable::set(const std::optional<std::string>& value) const {
  value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
}

}  // namespace kernpick::test

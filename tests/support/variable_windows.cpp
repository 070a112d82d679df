#include <cstdlib>

#include "support/support.hpp"
#include "system/windows_api.hpp"

namespace kernpick::test {

// An empty value removes it.
void Variable::set(const std::optional<std::string>& value) const {
  _wputenv_s(detail::utf16_of(name_).c_str(), detail::utf16_of(value.value_or("")).c_str());
}

}  // namespace kernpick::test

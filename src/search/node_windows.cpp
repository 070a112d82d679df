#include "search/node.hpp"

#include <array>

#include "system/windows_api.hpp"

namespace kernpick::detail {

Node this_node() {
  std::array<wchar_t, 256> name{};
  auto size = static_cast<DWORD>(name.size());
  GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.data(), &size);
  const std::string host = utf8_of(name.data());
  return {.host = host, .boot = host};  // Windows has no boot id
}

}  // namespace kernpick::detail

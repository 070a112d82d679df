#include "search/node.hpp"

#include <unistd.h>

#include <array>
#include <fstream>

namespace kernpick::detail {

Node this_node() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  Node node{.host = host.data(), .boot = host.data()};  // where the system has no boot id
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> node.boot;
  return node;
}

}  // namespace kernpick::detail

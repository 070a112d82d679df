// Windows has no helper. With no program named, Compilers works on its own threads.
#include "runtime/helper.hpp"

#include "plan/basics.hpp"

namespace kernpick::detail {

std::string installed_helper() { return {}; }

std::string named_helper(const std::string& path) {
  refuse("Options::helper or KERNPICK_HELPER is \"{}\", and on Windows it can only be off", path);
}

std::unique_ptr<Helper> start_helper(const std::string& /*program*/) { return nullptr; }

}  // namespace kernpick::detail

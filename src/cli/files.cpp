#include "cli/files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include <kernpick/error.hpp>

namespace kernpick::cli {
namespace {

std::string last_system_error() { return std::generic_category().message(errno); }

Error cannot(std::string_view verb, const std::filesystem::path& file, std::string_view cause) {
  return {ErrorCode::bad_input, fmt::format("cannot {} {}: {}", verb, file.string(), cause)};
}

}  // namespace

std::string read_file(const std::filesystem::path& file, std::size_t limit_mib) {
  std::ifstream in{file, std::ios::binary};
  std::string text;
  std::array<char, 1 << 16> block{};
  // In blocks, since a pipe does not tell its size.
  while (in.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), in.gcount());
    if (text.size() > limit_mib << 20) {
      throw cannot("read", file, fmt::format("it is larger than the limit of {} MiB", limit_mib));
    }
  }
  if (!in.eof()) throw cannot("read", file, last_system_error());
  return text;
}

}  // namespace kernpick::cli

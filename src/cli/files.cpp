#include "cli/files.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include <kernpick/error.hpp>

namespace kernpick::cli {
namespace {

namespace fs = std::filesystem;

std::string last_system_error() { return std::generic_category().message(errno); }

Error cannot(std::string_view verb, const fs::path& file, std::string_view cause) {
  return {ErrorCode::bad_input, fmt::format("cannot {} {}: {}", verb, file.string(), cause)};
}

// A new file that can take the place of another, and is deleted unless it does.
class Replacement {
 public:
  explicit Replacement(const fs::path& file)
      : target_(fs::weakly_canonical(file)),  // through a link, not over it
        path_(target_.parent_path() / fmt::format(".kernpick-{:x}", std::random_device{}())) {
    const bool may_write = !fs::exists(target_) || std::ofstream{target_, std::ios::app};
    if (!may_write || !std::ofstream{path_}) throw cannot("write", file, last_system_error());
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  void take_place() const {
    if (fs::exists(target_)) fs::permissions(path_, fs::status(target_).permissions());
    fs::rename(path_, target_);
  }

 private:
  fs::path target_;
  fs::path path_;
};

bool write_all(const fs::path& file, std::string_view text) {
  std::ofstream out{file, std::ios::binary};
  out << text;
  out.close();
  return !out.fail();
}

}  // namespace

std::string read_file(const fs::path& file, std::size_t limit_mib) {
  if (std::error_code absent; fs::is_directory(file, absent))  // Windows would only deny access
    throw cannot("read", file, std::generic_category().message(EISDIR));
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

void write_file(const fs::path& file, std::string_view text) {
  if (fs::is_other(file)) {  // a pipe or a device, which must stay one
    if (!write_all(file, text)) throw cannot("write", file, last_system_error());
    return;
  }
  const Replacement replacement{file};
  if (!write_all(replacement.path(), text)) throw cannot("write", file, last_system_error());
  replacement.take_place();
}

void check_writable(const fs::path& file) {
  if (!fs::is_other(file)) const Replacement trial{file};
}

}  // namespace kernpick::cli

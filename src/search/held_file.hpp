// A file that tells other processes on the same machine whether its owner still lives.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace kernpick::detail {

// Locked until it is destroyed, or its process ends in any way. Nothing here throws.
class HeldFile {
 public:
  // Creates it if need be. is_held() is false if that fails, or if another holds it.
  explicit HeldFile(const std::filesystem::path& path);
  HeldFile(const HeldFile&) = delete;
  HeldFile& operator=(const HeldFile&) = delete;
  ~HeldFile();

  [[nodiscard]] bool is_held() const { return file_ != -1; }
  void overwrite(std::string_view text) const;

 private:
  std::intptr_t file_ = -1;  // the system's descriptor or handle
};

}  // namespace kernpick::detail

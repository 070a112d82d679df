#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <string_view>

namespace kernpick::cli {

// A test with an empty folder of its own.
class InFolder : public testing::Test {
 protected:
  InFolder() { std::filesystem::create_directories(folder_); }
  ~InFolder() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(std::string_view name) const { return (folder_ / name).string(); }

  std::string save(std::string_view name, std::string_view contents) {
    std::ofstream{path(name), std::ios::binary} << contents;
    return path(name);
  }

  [[nodiscard]] std::string load(std::string_view name) const {
    std::ostringstream contents;
    contents << std::ifstream{path(name), std::ios::binary}.rdbuf();
    return contents.str();
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() /
                                  ("kernpick-test-" + std::to_string(std::random_device{}()));
};

}  // namespace kernpick::cli

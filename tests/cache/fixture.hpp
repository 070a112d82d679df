#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/clock.hpp"
#include "support/exact.hpp"

namespace kernpick::test {

namespace fs = std::filesystem;

std::string contents(const fs::path& file);
void save(const fs::path& file, const std::string& text);
std::string replaced(std::string text, const std::string& from, const std::string& to);
int warnings(const std::string& log);

// A test with an empty cache of its own.
class Cached : public testing::Test {
 protected:
  // The quickest problem to compile.
  static constexpr Sgd sgd{.size = 500, .momentum = 0.5F};

  struct Run {
    Report report;
    Statistics statistics;
    std::string log;
  };

  Cached();
  ~Cached() override;

  [[nodiscard]] Options with_cache(Options options = {}) const;
  [[nodiscard]] Cache cache() const { return Cache{with_cache()}; }
  [[nodiscard]] std::vector<fs::path> files(const std::string& kind = {}) const;

  // What a new process would do, on a stopped clock: one step of `sgd`, whose result is checked.
  [[nodiscard]] Run step(Options options = {}) const;
  [[nodiscard]] bool is_reused(const Options& options = {}) const {
    return step(options).report.from_cache;
  }

  // For a death test. Its child runs the test again from the start, and gets the parent's folder.
  void share_folder_with_children();

  fs::path folder;

 private:
  std::optional<Variable> folder_name_;
};

}  // namespace kernpick::test

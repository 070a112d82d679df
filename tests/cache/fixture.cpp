#include "cache/fixture.hpp"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace kernpick::test {

std::string contents(const fs::path& file) {
  return (std::ostringstream{} << std::ifstream{file, std::ios::binary}.rdbuf()).str();
}

void save(const fs::path& file, const std::string& text) {
  std::ofstream{file, std::ios::binary} << text;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

int warnings(const std::string& log) {
  int count = 0;
  for (auto at = log.find("warning"); at != std::string::npos; at = log.find("warning", at + 1))
    ++count;
  return count;
}

Cached::Cached()
    : folder(fs::temp_directory_path() / fmt::format("kernpick-test-{}", std::random_device{}())) {
  fs::create_directories(folder);
}

Cached::~Cached() { fs::remove_all(folder); }

void Cached::share_folder_with_children() {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  if (const char* parents = std::getenv("KERNPICK_TEST_FOLDER"))
    fs::remove(std::exchange(folder, parents));
  folder_name_.emplace("KERNPICK_TEST_FOLDER", folder.string());
}

Options Cached::with_cache(Options options) const {
  if (!options.cache) options.cache = folder.string();
  return quick(std::move(options));
}

std::vector<fs::path> Cached::files(const std::string& kind) const {
  std::vector<fs::path> found;
  std::error_code missing;
  for (const auto& entry : fs::recursive_directory_iterator{folder / kind, missing}) {
    if (entry.is_regular_file()) found.push_back(entry.path());
  }
  return found;
}

Cached::Run Cached::step(Options options) const {
  if (!options.log) options.log = true;
  const Context context{with_cache(std::move(options))};
  stop_clock(context);
  Auto<Forward<Sgd>> layer{context, sgd};
  testing::internal::CaptureStderr();
  EXPECT_NO_THROW(layer.prepare());
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(solves(context, layer, example_of<Forward<Sgd>>(sgd)));
  return {layer.report(), context.statistics(), log};
}

}  // namespace kernpick::test

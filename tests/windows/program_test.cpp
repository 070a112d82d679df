// The program on Windows, with file names that no code page but UTF-8 has.
#include <nlohmann/json.hpp>

#include "cache/fixture.hpp"
#include "cli/child.hpp"
#include "system/files.hpp"

namespace kernpick::test {
namespace {

using detail::text_of_path;

class WindowsProgram : public Cached {
 protected:
  WindowsProgram() { fs::create_directories(place); }

  std::optional<int> run(const std::vector<std::string>& arguments) {
    return cli::run_child(PROGRAM, arguments, place / "output", place / "errors", 5min).exit_code;
  }
  [[nodiscard]] nlohmann::json document() const {
    return nlohmann::json::parse(contents(place / "output"));
  }
  [[nodiscard]] std::string errors() const { return contents(place / "errors"); }

  fs::path place = folder / L"Größe 大小";
};

TEST_F(WindowsProgram, TunesAFileAndShipsItsPicks) {
  const std::string problems = text_of_path(place / L"層.csv");
  const std::string picks = text_of_path(place / L"選択.json");
  const std::string first = text_of_path(place / L"ä"), second = text_of_path(place / L"ж");
  save(place / L"層.csv", "name,problem\r\nadd,forward add batch=1 size=9\r\n");
  ASSERT_EQ(run({"tune", problems, "--cache", first, "--zero-time", "0.5s"}), 0) << errors();

  save(place / L"選択.json", "to be replaced");
  ASSERT_EQ(run({"cache", "export", picks, "--cache", first, "--json"}), 0) << errors();
  EXPECT_EQ(document()["file"], picks);
  ASSERT_EQ(run({"cache", "import", picks, "--cache", second}), 0) << errors();

  const Variable variable{"KERNPICK_CACHE", second};
  ASSERT_EQ(run({"cache", "list", "--json"}), 0) << errors();
  EXPECT_EQ(document()["folder"], second);
  EXPECT_EQ(document()["picks"].size(), 1U);
}

TEST_F(WindowsProgram, NamesAMissingFile) {
  const std::string missing = text_of_path(place / L"無.csv");
  EXPECT_EQ(run({"tune", missing, "--json"}), 1);
  EXPECT_THAT(errors(), HasSubstr(missing));
  EXPECT_THAT(document()["error"].get<std::string>(), HasSubstr(missing));
}

}  // namespace
}  // namespace kernpick::test

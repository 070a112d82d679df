#include "cli/files.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <iterator>

#include <kernpick/error.hpp>

#include "folder.hpp"

namespace kernpick::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Files : public InFolder {
 protected:
  [[nodiscard]] auto file_count() const {
    return std::distance(fs::directory_iterator{path("")}, {});
  }
};

// While it lives, writes past the first bytes of any file fail, as on a full disk.
class FullDisk {
 public:
  FullDisk() {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{.rlim_cur = 8, .rlim_max = before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  decltype(SIG_IGN) handler_ = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_F(Files, AWriteKeepsLinksAndPermissions) {
  fs::permissions(save("picks", "old"), fs::perms::owner_all);
  fs::create_symlink(path("picks"), path("link"));
  write_file(path("link"), "new");
  EXPECT_EQ(load("picks"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("picks")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Files, AFailedWriteLeavesTheOldFile) {
  save("picks", "old");
  const auto write = [&] {
    const FullDisk full;
    write_file(path("picks"), std::string(100, 'x'));
  };
  EXPECT_THAT(write, ThrowsMessage<Error>(HasSubstr("cannot write " + path("picks"))));
  EXPECT_EQ(load("picks"), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, TheCheckBeforeAWriteChangesNothing) {
  check_writable(save("old.html", "old"));
  check_writable(path("new.html"));
  EXPECT_THROW(check_writable(path("absent/new.html")), Error);
  EXPECT_THROW(check_writable(path("")), Error);
  EXPECT_EQ(load("old.html"), "old");
  EXPECT_EQ(file_count(), 1);
}

}  // namespace
}  // namespace kernpick::cli

// Writes to the cache that stop half way.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cache/fixture.hpp"

namespace kernpick::test {
namespace {

class LittleRoom : public Cached {
 protected:
  static int status_of(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  // The wait status of a process that imports picks and may write only 100 bytes to a file. Going
  // past that raises SIGXFSZ.
  int import_with_little_room(const std::string& exported, void (*on_signal)(int)) {
    const pid_t child = fork();
    if (child != 0) return status_of(child);
    const rlimit room{100, 100}, no_core{0, 0};
    setrlimit(RLIMIT_FSIZE, &room);
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGXFSZ, on_signal);
    try {
      cache().import_picks(exported);
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }
};

TEST_F(LittleRoom, AProcessIsKilledWhileItWrites) {
  EXPECT_FALSE(is_reused());
  const std::string exported = cache().export_picks();
  const int status = import_with_little_room(exported, SIG_DFL);
  ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) << status;
  EXPECT_EQ(files("picks").size(), 2U) << "the entry, and the part of its successor";
  const Run run = step();
  EXPECT_TRUE(run.report.from_cache);
  EXPECT_EQ(warnings(run.log), 0);
  cache().clear();
  EXPECT_TRUE(files().empty());
}

TEST_F(LittleRoom, AFullDiskLeavesTheOldEntry) {
  EXPECT_FALSE(is_reused());
  const int status = import_with_little_room(cache().export_picks(), SIG_IGN);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 1) << status;
  EXPECT_EQ(files("picks").size(), 1U);
  EXPECT_TRUE(is_reused());
}

}  // namespace
}  // namespace kernpick::test

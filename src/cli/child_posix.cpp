#include "cli/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

namespace kernpick::cli {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error{error, std::generic_category(), what};
}

class OutputFile {
 public:
  explicit OutputFile(const fs::path& path)
      : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (const int error = errno; descriptor_ < 0) fail(error, "cannot write " + path.string());
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

// It stays in our process group, so that Ctrl-C ends it too.
pid_t start(const fs::path& program, std::vector<std::string> words, const OutputFile& output,
            const OutputFile& errors) {
  words.insert(words.begin(), program.string());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) fail(error, "cannot start " + program.string());
  return child;
}

// Nothing if the child is still running at the limit.
std::optional<int> wait_status(pid_t child, std::chrono::duration<double> limit) {
  const auto begin = std::chrono::steady_clock::now();
  for (int status = 0;; std::this_thread::sleep_for(std::chrono::milliseconds{5})) {
    const pid_t ended = waitpid(child, &status, WNOHANG);
    if (ended == child) return status;
    if (const int error = errno; ended < 0) fail(error, "cannot wait for a child process");
    if (std::chrono::steady_clock::now() - begin >= limit) return std::nullopt;
  }
}

}  // namespace

fs::path own_program() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

Ending run_child(const fs::path& program, const std::vector<std::string>& arguments,
                 const fs::path& output, const fs::path& errors,
                 std::chrono::duration<double> limit) {
  const pid_t child = start(program, arguments, OutputFile{output}, OutputFile{errors});
  const std::optional<int> status = wait_status(child, limit);
  if (!status) {
    kill(child, SIGKILL);
    wait_status(child, std::chrono::seconds{5});  // one that is stuck in a driver may never end
    return {.timed_out = true, .how = fmt::format("no end in {:g} s", limit.count())};
  }
  if (WIFSIGNALED(*status)) {
    const int number = WTERMSIG(*status);
    return {.how = fmt::format("signal {} ({})", number, strsignal(number))};
  }
  const int code = WEXITSTATUS(*status);
  return {.exit_code = code, .how = fmt::format("exit code {}", code)};
}

}  // namespace kernpick::cli

#include "runtime/helper.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <vector>

#include "runtime/compile.hpp"
#include "runtime/devices.hpp"
#include "runtime/helper_main.hpp"

namespace kernpick::detail {
namespace fs = std::filesystem;
namespace {

constexpr const char* program_name = "kernpick-helper";
constexpr std::string_view greeting = "kernpick-helper 1", ready = "ready";

// Handles mean nothing in another process. Like cards are told apart by their order.
std::map<cl_device_id, std::string> device_names() {
  const Installed installed = find_devices();
  std::map<std::string, int> seen;
  std::map<cl_device_id, std::string> names;
  for (auto id = installed.ids.begin(); const DeviceInfo& device : installed.devices) {
    const std::string kind = fmt::format("{}\n{}\n{}", device.platform, device.name, device.driver);
    names[*id++] = fmt::format("{}\n{}", kind, seen[kind]++);
  }
  return names;
}

// The Khronos loader cuts this list short as it reads it, in the environment itself. A helper would
// then lack every driver but the first, so the list is noted as the library loads.
class DriverList {
 public:
  DriverList() {
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      if (std::string_view{*entry}.starts_with("OCL_ICD_FILENAMES=")) whole_ = entry_ = *entry;
    }
  }

  // If the program has set the variable since, its own value stands.
  [[nodiscard]] std::vector<char*> whole_environment() {
    std::vector<char*> entries;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
      entries.push_back(*entry == entry_ ? whole_.data() : *entry);
    entries.push_back(nullptr);
    return entries;
  }

 private:
  const char* entry_ = nullptr;
  std::string whole_;
};

// It is never destroyed, since a worker may start a helper while the process ends.
DriverList& driver_list() {
  static auto* const list = new DriverList;
  return *list;
}
[[maybe_unused]] const DriverList& at_load = driver_list();

// It gets a process group of its own, so that Ctrl-C does not reach it, and it prints nowhere.
pid_t spawn(std::string program, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t process = 0;
  const std::array<char*, 2> arguments{program.data(), nullptr};
  const int error = posix_spawnp(&process, program.c_str(), &files, &attributes, arguments.data(),
                                 driver_list().whole_environment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? process : 0;
}

class HelperProcess final : public Helper {
 public:
  HelperProcess(pid_t process, int socket) : process_(process), channel_(socket) {}

  ~HelperProcess() override {
    kill(-process_, SIGKILL);  // the whole group, since a compiler may start a linker
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  [[nodiscard]] bool open(cl_device_id device, const std::string& options,
                          const Channel::GoOn& go_on) const override {
    return channel_.send(greeting, go_on) && channel_.send(device_names()[device], go_on) &&
           channel_.send(options, go_on) && channel_.receive(go_on) == ready;
  }

  [[nodiscard]] std::optional<std::string> binary_for(const std::string& source,
                                                      const Channel::GoOn& go_on) const override {
    return channel_.send(source, go_on) ? channel_.receive(go_on) : std::nullopt;
  }

 private:
  pid_t process_;
  Channel channel_;
};

}  // namespace

std::string installed_helper() {
  // For a static library, the file is the program, which the loader knows only as it was typed.
  Dl_info loaded{};
  const bool has_path =
      dladdr(program_name, &loaded) != 0 && fs::path{loaded.dli_fname}.is_absolute();
  std::error_code ignored;
  const fs::path file = fs::canonical(has_path ? loaded.dli_fname : "/proc/self/exe", ignored);
  const fs::path beside = file.parent_path() / program_name;
  return !file.empty() && fs::exists(beside, ignored) ? beside.string() : program_name;
}

std::string named_helper(const std::string& path) {
  if (std::error_code ignored;
      !fs::is_regular_file(path, ignored) || access(path.c_str(), X_OK) != 0)
    refuse("Options::helper or KERNPICK_HELPER is \"{}\", which is no program's path", path);
  return fs::absolute(path);
}

std::unique_ptr<Helper> start_helper(const std::string& program) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return nullptr;
  const pid_t process = spawn(program, ends[1]);
  close(ends[1]);
  if (process != 0) return std::make_unique<HelperProcess>(process, ends[0]);
  close(ends[0]);
  return nullptr;
}

int helper_main() try {
  // If the parent is gone already, the socket is closed, and the first answer fails.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent's pipes must not stay open for as long as this lives.
  for (int file = STDERR_FILENO + 1; file < FD_SETSIZE; ++file) close(file);
  const Channel parent{STDIN_FILENO};
  const auto always = [] { return true; };
  if (isatty(STDIN_FILENO) != 0 || parent.receive(always) != greeting)
    refuse("the kernpick library starts this program, to compile kernels");

  const std::map<cl_device_id, std::string> names = device_names();
  const std::string wanted = parent.receive(always).value();
  const auto device =
      std::ranges::find_if(names, [&](const auto& each) { return each.second == wanted; });
  if (device == names.end()) return 1;
  const SideContext context{device->first, parent.receive(always).value()};
  for (std::string answer{ready}; parent.send(answer, always);) {
    const std::optional<std::string> source = parent.receive(always);
    if (!source) break;
    answer = context.binary_for(*source);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", program_name, error.what());
  return 1;
}

}  // namespace kernpick::detail

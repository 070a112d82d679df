#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <kernpick/options.hpp>

#include "runtime/compile.hpp"
#include "runtime/quirks.hpp"
#include "search/runner.hpp"

namespace kernpick::detail {

class Helper;

// Where binaries outlive the process. `load` returns only what `save` was given, intact.
struct BinaryStore {
  std::function<std::optional<std::string>(const std::string& key)> load;
  std::function<void(const std::string& key, const std::string& binary)> save;
};

struct CompilerOptions {
  std::size_t count = 0;
  std::string helper{};                         // the program; empty for threads
  Seconds patience = std::chrono::seconds{30};  // with a helper that does not answer
  // Runs a build on a thread, unless the same one has ended an earlier process.
  std::function<void(const std::string& source, const std::function<void()>& build)> watch{};
};

// Workers that compile ahead of need, each through a helper, or else on its own thread. They come
// and go with the work. Whatever they do not deliver is compiled when it is needed. Any thread may
// call it.
class Compilers {
 public:
  struct Job {
    enum class State { waiting, running, over };

    std::function<std::string()> source;
    std::atomic<State> state = State::waiting;
    std::string binary{};
  };

  // The quirks and the store must outlive it.
  Compilers(cl_device_id device, const Quirks& quirks, const BinaryStore& store,
            CompilerOptions options);
  Compilers(const Compilers&) = delete;
  Compilers& operator=(const Compilers&) = delete;
  ~Compilers() { stop(); }

  std::shared_ptr<Builds> order(std::vector<std::shared_ptr<Job>> jobs, double priority);

  // Waits for the job if it has begun, and cancels it if not. Empty if there is no binary.
  std::string take(Job& job);

  // Whether no helper is opening the device. One that has been at it for a second does not count.
  [[nodiscard]] bool are_quiet();
  void wait_until_quiet();

  [[nodiscard]] bool are_any() const { return !workers_.empty(); }
  [[nodiscard]] std::int64_t compiled() const { return compiled_; }

 private:
  struct Order;
  struct Worker {
    std::thread thread;
    bool is_running = false;
    bool has_helper = false;  // until one has failed
  };
  using Compile = std::function<std::optional<std::string>(const std::string& source)>;

  void stop();
  void work(Worker& worker);
  bool work_through_helper();
  bool open(Helper& helper, const std::function<bool()>& go_on);
  bool work_with(const Compile& compile);
  std::optional<std::string> compile_on_thread(const std::string& source);
  [[nodiscard]] bool may_use_its_thread(const Worker& worker) const;
  std::shared_ptr<Job> next_job();

  cl_device_id device_;
  const Quirks& quirks_;
  const BinaryStore& store_;
  CompilerOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<Order>> orders_;
  std::vector<Worker> workers_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<std::int64_t> compiled_ = 0;
  // Helpers start two at a time. Opening a GPU is mostly serial, so that if all began together, the
  // first would be ready no sooner than the last.
  std::array<std::mutex, 2> starting_;
  std::atomic<std::size_t> starts_ = 0;
  int opening_ = 0;
  std::chrono::steady_clock::time_point quiet_by_;
  std::mutex side_mutex_;
  std::optional<SideContext> side_context_;
  AtExit at_exit_{[this] { stop(); }};  // a compiler that is still at work would crash the exit
};

}  // namespace kernpick::detail

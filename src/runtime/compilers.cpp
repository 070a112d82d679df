#include "runtime/compilers.hpp"

#include <algorithm>

#include "runtime/helper.hpp"

namespace kernpick::detail {
namespace {

using State = Compilers::Job::State;

// A helper is slow to start, and holds some of the device's memory while it lives.
constexpr auto longest_idle = std::chrono::seconds{2};
constexpr auto longest_opening = std::chrono::seconds{1};

auto is(State state) {
  return [state](const std::shared_ptr<Compilers::Job>& job) { return job->state == state; };
}

}  // namespace

struct Compilers::Order final : Builds {
  std::vector<std::shared_ptr<Job>> jobs;
  double priority = 0;

  [[nodiscard]] bool are_over() const override {
    return std::ranges::all_of(jobs, is(State::over));
  }
};

Compilers::Compilers(cl_device_id device, const Quirks& quirks, const BinaryStore& store,
                     CompilerOptions options)
    : device_(device),
      quirks_(quirks),
      store_(store),
      options_(std::move(options)),
      workers_(options_.count) {
  for (Worker& worker : workers_) worker.has_helper = !options_.helper.empty();
}

std::shared_ptr<Builds> Compilers::order(std::vector<std::shared_ptr<Job>> jobs, double priority) {
  auto order = std::make_shared<Order>();
  const std::scoped_lock lock{mutex_};
  if (workers_.empty() || is_stopping_) return order;
  order->jobs = std::move(jobs);
  order->priority = priority;
  auto wanted = std::ranges::count_if(order->jobs, is(State::waiting));
  if (wanted > 0) orders_.push_back(order);
  for (Worker& worker : workers_) {
    if (wanted == 0 || worker.is_running || !(worker.has_helper || may_use_its_thread(worker)))
      continue;
    if (worker.thread.joinable()) worker.thread.join();
    worker.thread = std::thread{&Compilers::work, this, std::ref(worker)};
    worker.is_running = true;
    --wanted;
  }
  changed_.notify_all();
  return order;
}

std::string Compilers::take(Job& job) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return job.state != State::running; });
  job.state = State::over;
  return std::move(job.binary);
}

bool Compilers::are_quiet() {
  const std::scoped_lock lock{mutex_};
  return opening_ == 0 || std::chrono::steady_clock::now() >= quiet_by_;
}

void Compilers::wait_until_quiet() {
  std::unique_lock lock{mutex_};
  while (opening_ > 0 && std::chrono::steady_clock::now() < quiet_by_)
    changed_.wait_until(lock, quiet_by_);
}

// Helpers are killed at once. A thread cannot be, and ends the build that it has begun.
void Compilers::stop() {
  {
    const std::scoped_lock lock{mutex_};
    is_stopping_ = true;
    while (const std::shared_ptr<Job> job = next_job()) job->state = State::over;
  }
  changed_.notify_all();
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
  is_stopping_ = false;
}

void Compilers::work(Worker& worker) {
  std::unique_lock lock{mutex_};
  while ((worker.has_helper || may_use_its_thread(worker)) && next_job()) {
    const bool has_helper = worker.has_helper;
    lock.unlock();
    const bool went_well =
        has_helper ? work_through_helper()
                   : work_with([this](const auto& source) { return compile_on_thread(source); });
    lock.lock();
    worker.has_helper = has_helper && (went_well || is_stopping_);
  }
  worker.is_running = false;
}

// It takes a job only once its helper is ready, so that no call waits for a helper to start.
bool Compilers::work_through_helper() try {
  const auto for_a_while = [this] {
    return [this, end = std::chrono::steady_clock::now() + options_.patience] {
      return !is_stopping_ && std::chrono::steady_clock::now() < end;
    };
  };
  std::unique_lock starting{starting_[starts_++ % starting_.size()]};
  if (const std::scoped_lock lock{mutex_}; !next_job()) return true;
  const std::unique_ptr<Helper> helper = start_helper(options_.helper);
  if (!helper || !open(*helper, for_a_while())) return false;
  starting.unlock();
  return work_with([&](const auto& source) { return helper->binary_for(source, for_a_while()); });
} catch (const std::exception&) {
  return false;
}

bool Compilers::open(Helper& helper, const std::function<bool()>& go_on) {
  std::unique_lock lock{mutex_};
  ++opening_;
  quiet_by_ = std::chrono::steady_clock::now() + longest_opening;
  lock.unlock();
  const bool is_open = helper.open(device_, quirks_.build_options, go_on);
  lock.lock();
  --opening_;
  changed_.notify_all();
  return is_open;
}

// Until there has been no job for a while, or `compile` fails. Returns false for the latter.
bool Compilers::work_with(const Compile& compile) {
  std::unique_lock lock{mutex_};
  std::shared_ptr<Job> job;
  const auto has_news = [&] { return (job = next_job()) || is_stopping_; };
  while (changed_.wait_for(lock, longest_idle, has_news) && job) {
    job->state = State::running;
    lock.unlock();
    const std::string source = job->source(), key = quirks_.build_options + source;
    const std::optional<std::string> binary =
        store_.load && store_.load(key) ? "" : compile(source);
    if (binary && !binary->empty()) {
      ++compiled_;
      if (store_.save) store_.save(key, *binary);
    }
    lock.lock();
    job->binary = binary.value_or("");
    job->state = State::over;
    changed_.notify_all();
    if (!binary) return false;
  }
  return true;
}

std::optional<std::string> Compilers::compile_on_thread(const std::string& source) {
  std::string binary;
  const auto build = [&] {
    try {
      std::unique_lock lock{side_mutex_};
      if (!side_context_) side_context_.emplace(device_, quirks_.build_options);
      lock.unlock();
      binary = side_context_->binary_for(source);
    } catch (const std::exception&) {
      return;  // whoever needs the program meets the same error
    }
  };
  options_.watch ? options_.watch(source, build) : build();
  return binary;
}

// Where builds do not overlap, more threads would only delay the one that is needed now.
bool Compilers::may_use_its_thread(const Worker& worker) const {
  return quirks_.builds_overlap || &worker == workers_.data();
}

std::shared_ptr<Compilers::Job> Compilers::next_job() {
  std::shared_ptr<Order> first;
  std::erase_if(orders_, [&](const std::weak_ptr<Order>& each) {
    const std::shared_ptr<Order> order = each.lock();
    if (!order || std::ranges::none_of(order->jobs, is(State::waiting))) return true;
    if (!first || order->priority > first->priority) first = order;
    return false;
  });
  return first ? *std::ranges::find_if(first->jobs, is(State::waiting)) : nullptr;
}

}  // namespace kernpick::detail

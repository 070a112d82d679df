#include "search/quarantine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iterator>
#include <mutex>
#include <random>
#include <sstream>

#include "plan/hash.hpp"
#include "system/files.hpp"

namespace kernpick::detail {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view note_extension = ".kernpick-trial";

// A note's own lock tells the truth but for two moments: a new note does not have it yet, and a
// dead process's has it while it becomes a ban. No other thread may look at those moments.
std::mutex notes_mutex;

struct Ban {
  int strikes = 0;
  std::int64_t until = 0;  // seconds since 1970
};

std::int64_t now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::seconds{1};
}

Ban read_ban(Store& store, const std::string& name) {
  Ban ban;
  std::istringstream{store.read(name).value_or("")} >> ban.strikes >> ban.until;
  return ban;
}

void add_strike(Store& store, const std::string& name, bool first_is_a_warning) {
  const int strikes = std::clamp(read_ban(store, name).strikes, 0, 5);
  const std::int64_t until =
      first_is_a_warning && strikes == 0 ? 0 : now() + (std::int64_t{3600} << 3 * strikes);
  store.write(name, fmt::format("{} {}", strikes + 1, until));
}

// A note is a list of words. Each is one of these marks, and a hash.
constexpr char first_run = '1', later_check = '2', finished = '+';

bool is_hash(std::string_view text) {
  return text.size() == hash_length &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

Quarantine::Quarantine(Store& store, const Subject& subject, const std::string& kernels,
                       std::string problem, const Node& node)
    : store_(store),
      subject_(fmt::format("{}\n{}\n{}", subject.device.text(), kernels, subject.layer)),
      problem_(std::move(problem)),
      host_tag_(hash(node.host)),
      boot_tag_(hash(node.boot)) {
  const std::scoped_lock lock{notes_mutex};
  std::error_code error;
  for (fs::directory_iterator next{store.folder() / "trials", error}; !error && next != end(next);
       next.increment(error)) {
    if (next->path().extension() == note_extension) collect(next->path());
  }
}

Quarantine::~Quarantine() {
  std::error_code ignored;
  if (file_ && running_.empty()) fs::remove(path_, ignored);
}

std::string Quarantine::ban_name(const std::string& candidate) const {
  return hash(subject_ + '\n' + candidate);
}

std::string Quarantine::run_name(const std::string& candidate) const {
  return ban_name(candidate + '\n' + problem_);
}

// On some shared file systems, a lock holds only on the node that took it. Another node's note is
// therefore judged by its age: a live search rewrites it for every candidate.
bool Quarantine::may_be_live_elsewhere(const fs::path& note) const {
  const std::string name = text_of_path(note.filename());
  if (name.find(host_tag_) != std::string::npos || name.find(boot_tag_) != std::string::npos)
    return false;
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(note, error);
  return error || written > fs::file_time_type::clock::now() - std::chrono::hours{1};
}

void Quarantine::collect(const fs::path& note) {
  if (may_be_live_elsewhere(note)) return;
  const HeldFile file{note};
  if (!file.is_held()) return;  // its process is still searching
  std::ifstream text{note};
  const std::vector<std::string> words(std::istream_iterator<std::string>{text}, {});
  text.close();  // Windows would not delete it
  std::error_code ignored;
  if (!fs::remove(note, ignored)) return;
  for (const std::string& word : words) {
    if (!is_hash(word.substr(1))) continue;
    const std::string name = "bans/" + word.substr(1);
    if (word[0] == finished) {
      store_.write(name, "0 0");
    } else {
      add_strike(store_, name, word[0] == later_check);
    }
  }
}

bool Quarantine::bans(const std::string& candidate) const {
  return now() < read_ban(store_, "bans/" + ban_name(candidate)).until;
}

void Quarantine::ban(const std::string& candidate) {
  add_strike(store_, "bans/" + ban_name(candidate), false);
}

void Quarantine::note_first_run(const std::string& candidate) {
  if (!store_.read("bans/" + run_name(candidate))) write_note(first_run + ban_name(candidate));
}

void Quarantine::note_finished(const std::string& candidate) {
  finished_ += fmt::format(" {}{}", finished, run_name(candidate));
  write_note("");
}

void Quarantine::note_later_check(const std::string& candidate) {
  write_note(later_check + ban_name(candidate));
}

void Quarantine::clear_note() {
  if (!running_.empty()) write_note("");
}

void Quarantine::write_note(const std::string& running) {
  if (!file_) {
    std::random_device random;
    path_ =
        store_.folder() / "trials" /
        fmt::format("{}-{}-{:x}{:x}{}", host_tag_, boot_tag_, random(), random(), note_extension);
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    const std::scoped_lock lock{notes_mutex};
    file_.emplace(path_);
  }
  running_ = running;
  file_->overwrite(fmt::format("{:{}}{}", running_, hash_length + 1, finished_));
}

}  // namespace kernpick::detail

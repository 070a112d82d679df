#include "search/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <random>
#include <sstream>

#include "plan/hash.hpp"
#include "system/files.hpp"

namespace kernpick::detail {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view magic = "kernpick ";
constexpr std::string_view entry_extension = ".kernpick";
constexpr std::string_view unfinished_extension = ".kernpick-part";
constexpr std::size_t header_length = magic.size() + hash_length + 1;

std::string header(const std::string& name, std::string_view body) {
  return fmt::format("{}{}\n", magic, hash(fmt::format("{}\n{}", name, body)));
}

struct Entry {
  bool exists = false;
  int version = 0;  // 0 if it is damaged
  std::string payload{};
};

Entry open_entry(const fs::path& path, const std::string& name) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  std::ostringstream stream;
  stream << std::ifstream{path, std::ios::binary}.rdbuf();
  const std::string text = std::move(stream).str();

  Entry entry{.exists = true};
  const auto body = std::string_view{text}.substr(std::min(header_length, text.size()));
  if (!text.starts_with(header(name, body))) return entry;
  std::from_chars(body.data(), body.data() + body.size(), entry.version);
  entry.payload = body.substr(body.find('\n') + 1);
  return entry;
}

}  // namespace

Store::Store(fs::path folder, std::uintmax_t limit,
             std::function<void(const std::string&)> on_trouble)
    : folder_(std::move(folder)), limit_(limit), on_trouble_(std::move(on_trouble)) {}

fs::path Store::path_of(const std::string& name) const {
  return folder_ / path_of_text(name + std::string{entry_extension});
}

std::optional<std::string> Store::read(const std::string& name) {
  const fs::path path = path_of(name);
  Entry entry = open_entry(path, name);
  if (!entry.exists) return std::nullopt;
  if (entry.version != format_version) {
    on_trouble_(fmt::format("{} is {}", text_of_path(path),
                            entry.version == 0 ? "damaged or unreadable" : "from a newer release"));
    return std::nullopt;
  }
  std::error_code read_only_is_fine;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only_is_fine);
  return std::move(entry.payload);
}

std::optional<std::string> Store::write(const std::string& name, std::string_view payload) {
  std::optional<std::string> error = try_write(name, payload);
  if (error) {
    on_trouble_(*error);
    const std::scoped_lock lock{error_mutex_};
    if (first_write_error_.empty()) first_write_error_ = *error;
  }
  return error;
}

std::string Store::first_write_error() const {
  const std::scoped_lock lock{error_mutex_};
  return first_write_error_;
}

std::optional<std::string> Store::try_write(const std::string& name, std::string_view payload) {
  const fs::path path = path_of(name);
  if (open_entry(path, name).version > format_version) {
    return fmt::format("{} is from a newer release", text_of_path(path));
  }
  const std::string body = fmt::format("{}\n{}", format_version, payload);
  if (header_length + body.size() > limit_) {
    return fmt::format("{} is larger than the cache's limit", text_of_path(path));
  }

  std::random_device random;
  const fs::path unfinished =
      folder_ / fmt::format("{}-{:x}{:x}{}", name, random(), random(), unfinished_extension);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (!error) {
    std::ofstream file{unfinished, std::ios::binary};
    file << header(name, body) << body;
    file.close();
    if (!file) error.assign(errno != 0 ? errno : EIO, std::generic_category());
  }
  if (!error) error = replace_file(unfinished, path);
  if (!error) {
    keep_within_limit(header_length + body.size());
    return std::nullopt;
  }

  std::error_code ignored;
  fs::remove(unfinished, ignored);
  return fmt::format("cannot write {}: {}", text_of_path(path), error.message());
}

// Other processes add and delete files meanwhile, so one that cannot be examined is passed over.
std::vector<Store::File> Store::files_under(const std::string& prefix) const {
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator next{folder_ / path_of_text(prefix), error};
       !error && next != end(next); next.increment(error)) {
    const fs::path& path = next->path();
    std::error_code gone;
    if (fs::is_directory(next->symlink_status(gone))) {
      const std::vector<File> inner = files_under(prefix + '/' + text_of_path(path.filename()));
      files.insert(files.end(), inner.begin(), inner.end());
    } else if (path.extension() == entry_extension || path.extension() == unfinished_extension) {
      const auto used = next->last_write_time(gone);
      const auto size = next->file_size(gone);
      if (!gone) files.push_back({path, size, used});
    }
  }
  return files;
}

std::vector<std::string> Store::names_under(const std::string& prefix) const {
  std::vector<std::string> names;
  for (const File& file : files_under(prefix)) {
    if (file.path.extension() != entry_extension) continue;
    const fs::path name = file.path.lexically_relative(folder_).replace_extension();
    names.push_back(text_of_path(name));
    std::ranges::replace(names.back(), static_cast<char>(fs::path::preferred_separator), '/');
  }
  std::ranges::sort(names);
  return names;
}

// Binaries go first: they are large, and cost only a build to replace.
std::vector<Store::File> Store::files_in_eviction_order() const {
  std::vector<File> all;
  for (const char* kind : {"programs", "picks", "limits", "bans"}) {
    std::vector<File> files = files_under(kind);
    std::ranges::sort(files, {}, &File::used);
    all.insert(all.end(), files.begin(), files.end());
  }
  return all;
}

bool Store::remove(const File& file) {
  std::error_code error;
  const bool removed = fs::remove(file.path, error);
  if (error)
    on_trouble_(fmt::format("cannot delete {}: {}", text_of_path(file.path), error.message()));
  if (fs::is_directory(fs::symlink_status(file.path.parent_path(), error))) {
    fs::remove(file.path.parent_path(), error);  // only if it is empty
  }
  return removed;
}

// The folder is walked at the first write, and then only when the estimate passes the limit.
void Store::keep_within_limit(std::uintmax_t added) {
  const std::scoped_lock lock{size_mutex_};
  if (estimated_size_) *estimated_size_ += added;
  if (estimated_size_ && *estimated_size_ <= limit_) return;
  const std::vector<File> files = files_in_eviction_order();
  std::uintmax_t size = 0;
  for (const File& file : files) size += file.size;
  if (size > limit_) {
    const std::uintmax_t goal = limit_ - limit_ / 8;
    for (const File& file : files) {
      if (size > goal && remove(file)) size -= file.size;
    }
  }
  estimated_size_ = size;
}

std::size_t Store::clear() {
  std::size_t count = 0;
  for (const File& file : files_in_eviction_order()) count += remove(file) ? 1 : 0;
  return count;
}

}  // namespace kernpick::detail

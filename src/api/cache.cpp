#include <kernpick/cache.hpp>

#include "api/settings.hpp"
#include "runtime/sources.hpp"
#include "tune/formats.hpp"

namespace kernpick {
namespace {

void pass_over(const std::string& /*trouble*/) {}
void complain(const std::string& trouble) { detail::refuse("the cache: {}", trouble); }

std::vector<detail::Pick> readable_picks(const std::filesystem::path& folder) {
  detail::Store store{folder, 0, pass_over};
  return detail::load_all_picks(store);
}

}  // namespace

Cache::Cache(const Options& options) : limit_(options.cache_limit) {
  const auto folder = detail::cache_folder(options);
  if (!folder)
    detail::refuse("the cache is off: name a folder in Options::cache or KERNPICK_CACHE");
  folder_ = *folder;
}

std::vector<StoredPick> Cache::list() const {
  std::vector<StoredPick> picks;
  for (const detail::Pick& pick : readable_picks(folder_)) {
    picks.push_back({pick.report, pick.subject.driver, pick.subject.precision, pick.scope.search,
                     pick.kernels != detail::kernels_fingerprint()});
  }
  return picks;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the cache
std::size_t Cache::clear() { return detail::Store{folder_, limit_, complain}.clear(); }

std::string Cache::export_picks() const { return detail::encode_export(readable_picks(folder_)); }

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the cache
std::size_t Cache::import_picks(std::string_view exported) {
  const std::vector<detail::Pick> picks = detail::decode_export(exported);
  detail::Store store{folder_, limit_, complain};
  for (const detail::Pick& pick : picks) detail::save_pick(store, pick);
  return picks.size();
}

}  // namespace kernpick

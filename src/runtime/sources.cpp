#include "runtime/sources.hpp"

#include <algorithm>

#include "plan/basics.hpp"
#include "plan/hash.hpp"

namespace kernpick::detail {

std::string expanded_source(std::string_view name) {
  const auto file = std::ranges::find(source_files(), name, &SourceFile::name);
  if (file == source_files().end()) fail(ErrorCode::driver, "there is no kernel file {}", name);

  constexpr std::string_view directive = "#include \"";
  std::string source;
  std::string_view rest = file->text;
  for (auto at = rest.find(directive); at != std::string_view::npos; at = rest.find(directive)) {
    source += rest.substr(0, at);
    rest.remove_prefix(at + directive.size());
    const auto quote = rest.find('"');
    source += expanded_source(rest.substr(0, quote));
    rest.remove_prefix(quote + 1);
  }
  return source += rest;
}

const std::string& kernels_fingerprint() {
  static const std::string fingerprint = [] {
    std::string all;
    for (const SourceFile& file : source_files()) all += file.text;
    return hash(all);
  }();
  return fingerprint;
}

}  // namespace kernpick::detail

#include "cli/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

namespace kernpick::cli {
namespace {

std::string_view trimmed(std::string_view text) {
  // Spreadsheets and web pages leave the last two behind: no-break and zero-width spaces.
  constexpr std::string_view blanks[] = {" ", "\t", "\r", "\n", "\xC2\xA0", "\xE2\x80\x8B"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

// Up to and including the first LF, CRLF or CR.
std::string_view first_line(std::string_view text) {
  const std::size_t end = text.find_first_of("\r\n");
  if (end == std::string_view::npos) return text;
  return text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

// Gathers what libcsv's callbacks deliver.
struct Collector {
  std::vector<CsvRow> rows{};
  CsvRow row{.line = 1};
  std::size_t line = 1;

  static void end_cell(void* text, std::size_t size, void* collector) {
    static_cast<Collector*>(collector)->row.cells.emplace_back(
        trimmed({static_cast<const char*>(text), size}));
  }

  static void end_row(int /*terminator*/, void* collector) {
    auto& self = *static_cast<Collector*>(collector);
    CsvRow ended = std::exchange(self.row, {.line = self.line + 1});
    if (!std::ranges::all_of(ended.cells, &std::string::empty)) {
      self.rows.push_back(std::move(ended));
    }
  }
};

}  // namespace

std::vector<CsvRow> split_csv(std::string_view text, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> release{&parser, csv_free};
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, text.size() + 1);  // so that the buffer of a cell never has to grow

  // A line at a time, because libcsv does not count them.
  Collector collector;
  for (; !text.empty(); ++collector.line) {
    const std::string_view line = first_line(text);
    const std::size_t parsed = csv_parse(&parser, line.data(), line.size(), Collector::end_cell,
                                         Collector::end_row, &collector);
    if (parsed != line.size()) throw std::bad_alloc{};  // its one failure, unless it is strict
    text.remove_prefix(line.size());
  }
  csv_fini(&parser, Collector::end_cell, Collector::end_row, &collector);
  return std::move(collector.rows);
}

}  // namespace kernpick::cli

#include "cli/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <utility>

#include <kernpick/error.hpp>

#include "cli/files.hpp"
#include "plan/text.hpp"

namespace kernpick::cli {
namespace {

constexpr std::size_t limit_mib = 1;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool contains(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool knows(const Layout& layout, std::string_view column) {
  return contains(layout.required, column) || contains(layout.optional, column);
}

std::ptrdiff_t count_names(const CsvRow& row, const std::vector<std::string_view>& columns) {
  return std::ranges::count_if(
      row.cells, [&](const std::string& cell) { return contains(columns, normalised(cell)); });
}

// Any other unknown column might be a misspelling, or a field that the user expects to count.
bool is_for_people(std::string_view column) {
  return std::ranges::any_of(std::array{"note", "comment", "remark", "description"},
                             [&](const char* word) { return column.starts_with(word); });
}

std::string describe(const Layout& layout) {
  return fmt::format("{} have the columns {} and optionally {}", layout.subject,
                     fmt::join(layout.required, ","), fmt::join(layout.optional, ","));
}

// 1.000 is one in London and a thousand in Berlin.
bool is_ambiguous(std::string_view number) {
  const std::size_t mark = number.find_first_of(".,");
  return mark >= 1 && mark <= 3 && number.size() == mark + 4 && number.front() != '0' &&
         number.find_first_not_of("0123456789.,") == std::string_view::npos;
}

// Takes 64, and also 64.0, 64,0 and 6.4e+01, as spreadsheets, R and NumPy write it.
std::optional<double> whole_number(std::string number) {
  std::ranges::replace(number, ',', '.');
  double value = 0;
  if (!detail::read_number(number, value) || value != std::floor(value)) return std::nullopt;
  return value;
}

}  // namespace

std::string normalised(std::string_view word) {
  std::string result;
  for (const unsigned char letter : word) {
    result += letter == ' ' || letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return result;
}

Table::Table(const std::filesystem::path& file, std::span<const Layout* const> layouts)
    : file_(file.string()) {
  std::string contents = read_file(file, limit_mib);
  if (contents.find('\0') != std::string::npos) {
    throw Error{ErrorCode::bad_input,
                file_ + ": expected text, found UTF-16 or a binary file; save it as CSV in UTF-8"};
  }
  if (contents.starts_with(byte_order_mark)) contents.erase(0, byte_order_mark.size());

  find_header(contents, layouts);
  check_header();
  if (rows_.empty()) fail(header_, "expected rows below this header, found none");
  for (const CsvRow& row : rows_) check_width(row);
}

// The header is the first row that names three columns of a layout, or all that it requires, which
// no title does. Of the separators and layouts, those that explain most of it win.
void Table::find_header(std::string_view contents, std::span<const Layout* const> layouts) {
  std::ptrdiff_t most_names = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<CsvRow> rows = split_csv(contents, separator);
    for (const Layout* layout : layouts) {
      const auto names_in = [&](const CsvRow& row) {
        return count_names(row, layout->required) + count_names(row, layout->optional);
      };
      const auto header = std::ranges::find_if(rows, [&](const CsvRow& row) {
        return names_in(row) >= 3 ||
               count_names(row, layout->required) >= std::ssize(layout->required);
      });
      if (header == rows.end() || names_in(*header) <= most_names) continue;
      most_names = names_in(*header);
      layout_ = layout;
      header_ = *header;
      rows_.assign(header + 1, rows.end());
    }
  }
  if (layout_ == nullptr) {
    std::string message = file_ + ": found no header, split by commas, semicolons, tabs or bars";
    for (const Layout* layout : layouts) message += "; " + describe(*layout);
    throw Error{ErrorCode::bad_input, message};
  }
  for (const std::string& name : header_.cells) columns_.push_back(normalised(name));
  while (columns_.back().empty()) columns_.pop_back();
}

void Table::check_header() const {
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const std::string& column = columns_[index];
    if (column.empty() || is_for_people(column)) continue;
    if (!knows(*layout_, column)) {
      fail(header_, index, fmt::format("a known column ({})", describe(*layout_)));
    }
    if (index_of(column) != index) fail(header_, index, "each column only once");
  }
  for (const std::string_view column : layout_->required) {
    if (has(column)) continue;
    fail(header_, fmt::format("the column {} is missing ({})", column, describe(*layout_)));
  }
}

void Table::check_width(const CsvRow& row) const {
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    if (row.cells[index].find_first_of("\r\n") != std::string::npos) {
      fail(row, index, "a closing quote on the same line");
    }
    if (!row.cells[index].empty() && (index >= columns_.size() || columns_[index].empty())) {
      fail(row, index, "nothing in a column that the header does not name");
    }
  }
  if (row.cells.size() < columns_.size()) {
    fail(row, fmt::format("expected {} cells as in the header, found {}", columns_.size(),
                          row.cells.size()));
  }
}

bool Table::has(std::string_view column) const { return contains(columns_, column); }

std::string Table::text(const CsvRow& row, std::string_view column,
                        std::string_view otherwise) const {
  const std::string_view found = cell(row, column);
  return std::string{found.empty() ? otherwise : found};
}

std::string Table::name(const CsvRow& row) const {
  std::string name = text(row, "name", fmt::format("line {}", row.line));
  if (normalised(name) == "total") fail(row, "expected a shape, found a row of totals");
  return name;
}

std::int64_t Table::number(const CsvRow& row, std::string_view column,
                           std::optional<std::int64_t> otherwise, std::int64_t least) const {
  const std::string_view found = cell(row, column);
  if (found.empty() && otherwise) return *otherwise;
  if (is_ambiguous(found)) {
    fail(row, index_of(column), "digits alone, as this mark could be for decimals or thousands");
  }
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  const std::optional<double> value = whole_number(std::string{found});
  if (!value || *value < least || *value > most) {
    fail(row, index_of(column), fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(*value);
}

bool Table::flag(const CsvRow& row, std::string_view column) const {
  const std::string word = normalised(cell(row, column));
  if (word == "true" || word == "yes" || whole_number(word) == 1) return true;
  if (word == "false" || word == "no" || whole_number(word) == 0 || word.empty()) return false;
  fail(row, index_of(column), "0, 1, true or false");
}

std::size_t Table::index_of(std::string_view column) const {
  return std::ranges::find(columns_, column) - columns_.begin();
}

std::string_view Table::cell(const CsvRow& row, std::string_view column) const {
  const std::size_t index = index_of(column);
  return index < columns_.size() ? row.cells[index] : std::string_view{};
}

void Table::fail(const CsvRow& row, std::string_view message) const {
  throw Error{ErrorCode::bad_input, fmt::format("{}, line {}: {}", file_, row.line, message)};
}

void Table::fail(const CsvRow& row, std::size_t index, std::string_view expected) const {
  const bool named = &row != &header_ && index < columns_.size() && !columns_[index].empty();
  const std::string_view found = row.cells[index];
  throw Error{ErrorCode::bad_input,
              fmt::format("{}, line {}, column {}{}: expected {}, found \"{:.40}\"", file_,
                          row.line, index + 1, named ? " (" + columns_[index] + ")" : "", expected,
                          found.substr(0, found.find_first_of("\r\n")))};
}

}  // namespace kernpick::cli

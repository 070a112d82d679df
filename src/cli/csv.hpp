#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kernpick::cli {

struct CsvRow {
  std::size_t line = 0;  // where it starts, from 1
  std::vector<std::string> cells{};
};

// The rows that hold any text, with each cell unquoted and trimmed.
[[nodiscard]] std::vector<CsvRow> split_csv(std::string_view text, char separator);

}  // namespace kernpick::cli

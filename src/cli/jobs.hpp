#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernpick/problem.hpp>

namespace kernpick::cli {

struct Job {
  std::string name;  // of its row, if it comes from a CSV file
  Problem problem;
  std::int64_t count = 1;  // calls in one training step
  std::string network{};   // the file whose step that is; empty unless the file has counts
};

struct Shape;

// One for a product, and for a convolution one in each direction.
[[nodiscard]] std::vector<Job> jobs_of(const Shape& shape);

// The problems that a command line names: texts, quoted or word by word, and CSV files. A row gives
// one, but a row of convolution shapes three, one for each direction. Each row's batch is divided,
// down to 1.
[[nodiscard]] std::vector<Job> read_jobs(const std::vector<std::string>& arguments,
                                         std::int64_t batch_divisor = 1);

// Adds words such as "type=float16" to each problem whose operation has the field, unless the
// problem's own value is not the default.
[[nodiscard]] std::vector<Job> with_fields(std::vector<Job> jobs,
                                           const std::vector<std::string>& words);

// Small, awkward problems that cover every operation and direction.
[[nodiscard]] std::vector<Job> quick_set();

}  // namespace kernpick::cli

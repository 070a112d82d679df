#include "cli/jobs.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <variant>

#include <kernpick/interfaces.hpp>

#include "cli/shapes.hpp"

namespace kernpick::cli {
namespace {

// By spelling alone, so that a folder named "dense" cannot change what a command means.
bool names_a_file(const std::string& argument) {
  const auto has_any = [&](const char* marks) {
    return argument.find_first_of(marks) != std::string::npos;
  };
  return argument.ends_with(".csv") || (has_any("./") && !has_any("="));
}

bool starts_a_job(const std::string& argument) {
  std::string word;
  std::istringstream{argument} >> word;
  for (char& letter : word) letter = std::tolower(static_cast<unsigned char>(letter));
  return word == "forward" || word == "backward" || word == "backprop_weights" ||
         names_a_file(argument);
}

std::vector<Problem> problems_of(const Conv2d& op) {
  return {Problem::of<Forward<Conv2d>>(op), Problem::of<Backward<Conv2d>>(op),
          Problem::of<BackpropWeights<Conv2d>>(op)};
}

std::vector<Problem> problems_of(const MatMul& op) { return {Problem::of<Forward<MatMul>>(op)}; }

void add_file(std::vector<Job>& jobs, const std::string& file, std::int64_t batch_divisor) {
  const auto divided = [&](auto op) {
    op.batch = std::max<std::int64_t>(1, op.batch / batch_divisor);
    return problems_of(op);
  };
  for (const Shape& shape : read_shapes(file)) {
    for (const Problem& problem : std::visit(divided, shape.op)) {
      jobs.push_back({shape.name, problem});
    }
  }
}

}  // namespace

std::vector<Job> read_jobs(const std::vector<std::string>& arguments, std::int64_t batch_divisor) {
  std::vector<Job> jobs;
  for (auto next = arguments.begin(); next != arguments.end();) {
    std::string text = *next++;
    if (names_a_file(text)) {
      add_file(jobs, text, batch_divisor);
      continue;
    }
    while (next != arguments.end() && !starts_a_job(*next)) text += ' ' + *next++;
    jobs.push_back({"", Problem{text}});
  }
  return jobs;
}

}  // namespace kernpick::cli

#include "cli/jobs.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>
#include <variant>

#include <kernpick/error.hpp>
#include <kernpick/interfaces.hpp>

#include "cli/files.hpp"
#include "cli/shapes.hpp"
#include "cli/suites.hpp"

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

std::vector<Job> jobs_of_shapes(const Table& table) {
  std::vector<Job> jobs;
  for (const Shape& shape : shapes_in(table)) {
    for (const Job& job : jobs_of(shape)) jobs.push_back(job);
  }
  return jobs;
}

Problem read_problem(const Table& table, const CsvRow& row) {
  try {
    return Problem{table.text(row, "problem", "")};
  } catch (const Error& error) {
    table.fail(row, error.what());
  }
}

std::vector<Job> read_file_of_jobs(const std::string& file) {
  const Layout problems{
      .subject = "lists of problems", .required = {"problem"}, .optional = {"name", "count"}};
  const auto& [convolutions, products] = shape_layouts();
  const Table table{find_file(path_of_argument(file)),
                    std::array{&convolutions, &products, &problems}};
  if (&table.layout() != &problems) return jobs_of_shapes(table);

  std::vector<Job> jobs;
  for (const CsvRow& row : table.rows()) {
    jobs.push_back({.name = table.name(row),
                    .problem = read_problem(table, row),
                    .count = table.number(row, "count", 1),
                    .network = table.has("count") ? file : ""});
  }
  return jobs;
}

Problem with_batch_divided(const Problem& problem, std::int64_t divisor) {
  constexpr std::string_view field = " batch=";
  std::string text = problem.text();
  const std::size_t found = text.find(field);
  if (found == std::string::npos) return problem;  // an optimiser has none
  const std::size_t start = found + field.size();
  std::size_t digits = 0;
  const std::int64_t batch = std::stoll(text.substr(start), &digits);
  return Problem{
      text.replace(start, digits, std::to_string(std::max<std::int64_t>(1, batch / divisor)))};
}

}  // namespace

std::vector<Job> jobs_of(const Shape& shape) {
  std::vector<Job> jobs;
  for (const Problem& problem :
       std::visit([](const auto& op) { return problems_of(op); }, shape.op))
    jobs.push_back({shape.name, problem});
  return jobs;
}

std::vector<Job> with_fields(std::vector<Job> jobs, const std::vector<std::string>& words) {
  if (words.empty()) return jobs;
  const std::vector<OperationInfo> all = operations();
  for (Job& job : jobs) {
    std::string text = job.problem.text(), direction, name;
    std::istringstream{text} >> direction >> name;
    const auto& fields = std::ranges::find(all, name, &OperationInfo::name)->optional_fields;
    for (const std::string& word : words) {
      const std::string field = word.substr(0, word.find('='));
      if (std::ranges::count(fields, field) > 0 &&
          text.find(' ' + field + '=') == std::string::npos)
        text += ' ' + word;
    }
    job.problem = Problem{text};
  }
  return jobs;
}

std::vector<Job> quick_set() {
  std::vector<Job> jobs;
  for (const OperationInfo& operation : operations()) {
    for (const Problem& example : operation.examples) jobs.push_back({"", example});
  }
  return jobs;
}

std::vector<Job> read_jobs(const std::vector<std::string>& arguments, std::int64_t batch_divisor) {
  std::vector<Job> jobs;
  for (auto next = arguments.begin(); next != arguments.end();) {
    std::string text = *next++;
    if (names_a_file(text)) {
      for (Job& job : read_file_of_jobs(text)) {
        job.problem = with_batch_divided(job.problem, batch_divisor);
        jobs.push_back(std::move(job));
      }
      continue;
    }
    while (next != arguments.end() && !starts_a_job(*next)) text += ' ' + *next++;
    jobs.push_back({"", Problem{text}});
  }
  return jobs;
}

}  // namespace kernpick::cli

// kernpick_sources GPU FOLDER [CSV...] writes the source of each program that a standard search
// would build on a described GPU, for the shapes and for every operation but convolution.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "cli/jobs.hpp"
#include "drivers/described.hpp"
#include "ops/operations.hpp"
#include "plan/hash.hpp"
#include "runtime/sources.hpp"

int main(int argc, char** argv) try {
  using namespace kernpick;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::filesystem::path folder = arguments.at(1);
  std::filesystem::create_directories(folder);
  const auto write = [&](const detail::Program& program) {
    const std::string name = detail::hash(program.file + program.parameters).substr(0, 8) + '-' +
                             std::filesystem::path{program.file}.filename().string();
    std::ofstream{folder / name} << program.parameters << detail::expanded_source(program.file);
    return true;
  };
  detail::Target target = test::described_gpus.at(arguments.at(0));
  target.builds = write;

  std::vector<cli::Job> jobs = cli::read_jobs({arguments.begin() + 2, arguments.end()});
  for (const cli::Job& job : cli::quick_set()) {
    if (job.problem.text().find("conv") == std::string::npos) jobs.push_back(job);
  }
  for (const cli::Job& job : jobs) {
    const detail::Task task = detail::parse_task(job.problem.text());
    for (const detail::Candidate& candidate : task.candidates(target)) {
      if (!candidate.standard || !candidate.declined.empty()) continue;
      const detail::Plan plan = detail::plan_call(task, candidate, target, {task.batch});
      for (const detail::Program& program : plan.programs()) write(program);
    }
  }
} catch (const std::exception& error) {
  std::cerr << "kernpick_sources: " << error.what() << '\n';
  return 1;
}

// A problem's text is refused with an Error, or else it prints as one that reads the same, and its
// best guess can be planned.
#include <cstdlib>

#include "drivers/described.hpp"
#include "ops/operations.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernpick::detail;
  Task task;
  try {
    task = parse_task({reinterpret_cast<const char*>(data), size});
  } catch (const kernpick::Error&) {
    return 0;
  }
  if (parse_task(task.text).text != task.text) std::abort();

  const Target& target = kernpick::test::described_gpus.at("intel");
  for (const Candidate& candidate : task.candidates(target)) {
    if (!candidate.declined.empty() || candidate.name == reference_name) continue;
    try {
      scratch_needed(task, candidate, target);
    } catch (const kernpick::Error&) {  // a refusal is a right answer
    }
    break;
  }
  return 0;
}

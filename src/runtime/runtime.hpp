#pragma once

#include "runtime/programs.hpp"
#include "runtime/queue.hpp"
#include "runtime/spare_buffers.hpp"
#include "search/runner.hpp"

namespace kernpick::detail {

// A context's queue and programs. To a search, this is the device.
class Runtime final : public Runner {
 public:
  // The target must outlive it.
  Runtime(const Target& planned_for, QueueHandles handles, BinaryStore binaries,
          CompilerOptions compilers, Allocator allocator);

  // For a plan of the library's own that runs only once.
  void run(Plan plan, const Call& call) { queue.run(programs.link(std::move(plan)), call); }

  std::shared_ptr<Builds> build_ahead(const Task& task, std::span<const Candidate> candidates,
                                      double priority) override;
  void build(const Task& task, const Candidate& candidate) override;
  void save_programs(const Task& task, const Candidate& candidate) override;
  void reserve_scratch(const Candidate& candidate) override {
    queue.reserve_scratch(candidate.scratch);
  }
  std::unique_ptr<Trial> open_trial(const Task& task, Index slice) override;
  void wait_until_idle() override { queue.finish(); }
  bool is_quiet() override { return programs.compilers().are_quiet(); }
  void wait_until_quiet() override { programs.compilers().wait_until_quiet(); }

  const Target& target;
  Queue queue;
  Programs programs;
  SpareBuffers spare_buffers{queue};

 private:
  // Last, so that it waits before anything is released.
  DrainedAtExit drained_{queue.handle(), queue.quirks().needs_wait_at_exit};
};

}  // namespace kernpick::detail

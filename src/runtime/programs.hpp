#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "plan/plan.hpp"
#include "runtime/compilers.hpp"

namespace kernpick::detail {

// A plan with the kernel of each launch looked up, so that a call need not.
struct LinkedPlan {
  Plan plan;
  std::vector<cl_kernel> kernels;  // null for a step that is no launch
};

// A context's programs, each built once. Any thread may call it, and a build holds up only those
// who need the same program.
class Programs {
 public:
  // The quirks must outlive it.
  Programs(cl_context context, cl_device_id device, const Quirks& quirks, BinaryStore store,
           CompilerOptions compilers);
  Programs(const Programs&) = delete;
  Programs& operator=(const Programs&) = delete;
  ~Programs();

  // Has what is missing compiled elsewhere, and does not wait.
  std::shared_ptr<Builds> build_ahead(const std::vector<Plan>& plans, double priority);
  [[nodiscard]] bool can_build_ahead() const { return compilers_->are_any(); }
  [[nodiscard]] Compilers& compilers() { return *compilers_; }

  // These build what is missing. They throw the compiler's message, at once if it failed before.
  void build(const Plan& plan);
  LinkedPlan link(Plan plan);
  // Whether the compiler takes it. One that crashed the compiler before is not tried again.
  bool builds(const Program& probe);

  // These put binaries in the store, unless they came from there.
  void save(const Plan& plan);
  void save_all();

  [[nodiscard]] std::int64_t compiled() const { return compiled_ + compilers_->compiled(); }
  [[nodiscard]] std::int64_t loaded() const { return loaded_; }

 private:
  struct Built {
    explicit Built(const Program& program);

    const std::shared_ptr<Compilers::Job> job;  // by which it may be compiled ahead
    std::mutex mutex;                           // for the rest
    Owned<cl_program> handle;
    std::string failure;
    std::string unsaved_key;
    std::map<std::string, Owned<cl_kernel>> kernels;
  };

  [[nodiscard]] const std::shared_ptr<Compilers::Job>& blas_job_for(
      const BlasProduct& product) const {
    return blas_jobs_[product.count == 1 ? 0 : 1];
  }
  Built& entry_for(const Program& program);
  Built& find(const Program& program);
  void load_or_compile(const Program& program, Built& built);
  Owned<cl_program> load(const std::string& binary);
  void save(Built& built) const;

  cl_context context_;
  cl_device_id device_;
  const Quirks& quirks_;
  BinaryStore store_;
  decltype(CompilerOptions::watch) watch_;
  std::mutex mutex_;  // for the map, and not for what is in it
  std::map<Program, Built> by_program_;
  std::array<std::shared_ptr<Compilers::Job>, 2> blas_jobs_;  // for one product, and for several
  std::atomic<std::int64_t> compiled_ = 0;
  std::atomic<std::int64_t> loaded_ = 0;
  std::unique_ptr<Compilers> compilers_;
};

}  // namespace kernpick::detail

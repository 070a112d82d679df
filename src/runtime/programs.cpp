#include "runtime/programs.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "runtime/sources.hpp"

namespace kernpick::detail {
namespace {

std::shared_ptr<Compilers::Job> job_for(std::function<std::string()> source) {
  auto job = std::make_shared<Compilers::Job>();
  job->source = std::move(source);
  return job;
}

}  // namespace

Programs::Built::Built(const Program& program)
    : job(job_for([program] { return program.parameters + expanded_source(program.file); })) {}

Programs::Programs(cl_context context, cl_device_id device, const Quirks& quirks, BinaryStore store,
                   CompilerOptions compilers)
    : context_(context),
      device_(device),
      quirks_(quirks),
      store_(std::move(store)),
      watch_(compilers.watch),
      blas_jobs_{job_for([] { return std::string{blas_product}; }),
                 job_for([] { return std::string{blas_products}; })},
      compilers_(std::make_unique<Compilers>(device, quirks, store_, std::move(compilers))) {}

// The child of a fork lacks the workers' threads, and would wait for them for ever.
Programs::~Programs() {
  if (is_forked()) std::ignore = compilers_.release();
}

std::shared_ptr<Builds> Programs::build_ahead(const std::vector<Plan>& plans, double priority) {
  require_not_forked();
  std::vector<std::shared_ptr<Compilers::Job>> jobs;
  const auto add = [&](const std::shared_ptr<Compilers::Job>& job) {
    if (std::ranges::count(jobs, job) == 0) jobs.push_back(job);
  };
  for (const Plan& plan : plans) {
    for (const Program& program : plan.programs()) add(entry_for(program).job);
    for (const Step& step : plan.steps()) {
      if (const auto* product = std::get_if<BlasProduct>(&step)) add(blas_job_for(*product));
    }
  }
  return compilers_->order(std::move(jobs), priority);
}

void Programs::build(const Plan& plan) {
  for (const Program& program : plan.programs()) find(program);
  // CLBlast would otherwise build the same routine a second time.
  for (const Step& step : plan.steps()) {
    if (const auto* product = std::get_if<BlasProduct>(&step))
      compilers_->take(*blas_job_for(*product));
  }
}

LinkedPlan Programs::link(Plan plan) {
  std::vector<cl_kernel> kernels;
  for (const Step& step : plan.steps()) {
    kernels.push_back(nullptr);
    const auto* launch = std::get_if<Launch>(&step);
    if (launch == nullptr) continue;
    Built& built = find(launch->program);
    const std::scoped_lock lock{built.mutex};
    Owned<cl_kernel>& kernel = built.kernels[launch->kernel];
    if (!kernel)
      kernel = create("creating kernel " + launch->kernel, clCreateKernel, built.handle.get(),
                      launch->kernel.c_str());
    kernels.back() = kernel.get();
  }
  return {std::move(plan), std::move(kernels)};
}

bool Programs::builds(const Program& probe) {
  require_not_forked();
  Built& built = entry_for(probe);
  std::unique_lock lock{built.mutex};
  if (built.handle || !built.failure.empty()) return built.failure.empty();
  const auto build = [&] { load_or_compile(probe, built); };
  watch_ ? watch_(built.job->source(), build) : build();
  if (!built.handle) {
    built.failure = probe.file + " does not build";
    return false;
  }
  lock.unlock();
  save(built);
  return true;
}

Programs::Built& Programs::entry_for(const Program& program) {
  const std::scoped_lock lock{mutex_};
  return by_program_.try_emplace(program, program).first->second;
}

Programs::Built& Programs::find(const Program& program) {
  require_not_forked();  // the thread that holds a mutex may be gone
  Built& built = entry_for(program);
  const std::scoped_lock building{built.mutex};
  if (!built.handle && built.failure.empty()) load_or_compile(program, built);
  if (!built.handle) throw Error(ErrorCode::driver, built.failure);
  return built;
}

void Programs::load_or_compile(const Program& program, Built& built) {
  built.handle = load(compilers_->take(*built.job));
  if (built.handle) return;

  const std::string source = built.job->source();
  const std::string key = quirks_.build_options + source;
  built.handle = load(store_.load ? store_.load(key).value_or("") : "");
  if (built.handle) {
    ++loaded_;
    return;
  }

  Compiled compiled = naming(program.file, [&] {
    return compile(context_, quirks_.build_devices, source, quirks_.build_options);
  });
  ++compiled_;
  built.handle = std::move(compiled.program);
  if (!built.handle)
    built.failure = fmt::format("{} does not build: {}", program.file, compiled.error);
  if (built.handle && store_.save) built.unsaved_key = key;
}

Owned<cl_program> Programs::load(const std::string& binary) {
  return load_binary(context_, device_, binary, quirks_.build_options);
}

void Programs::save(const Plan& plan) {
  for (const Program& program : plan.programs()) save(find(program));
}

void Programs::save_all() {
  std::vector<Built*> all;
  {
    const std::scoped_lock lock{mutex_};
    for (auto& [program, built] : by_program_) all.push_back(&built);
  }
  for (Built* built : all) save(*built);
}

// The cache never fails a computation, so a driver that gives no binary is not an error.
void Programs::save(Built& built) const {
  std::unique_lock lock{built.mutex};
  const std::string key = std::exchange(built.unsaved_key, {});
  lock.unlock();  // PoCL compiles anew to make a binary
  if (key.empty()) return;
  std::string binary;
  try {
    binary = binary_of(built.handle.get(), device_);
  } catch (const Error&) {
    return;
  }
  if (!binary.empty()) store_.save(key, binary);
}

}  // namespace kernpick::detail

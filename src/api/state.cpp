#include "api/state.hpp"

#include "api/settings.hpp"
#include "plan/hash.hpp"
#include "runtime/devices.hpp"
#include "runtime/guarded.hpp"
#include "runtime/limits.hpp"
#include "search/formats.hpp"
#include "system/host.hpp"

namespace kernpick::detail {
namespace {

Device device_behind(cl_command_queue queue) {
  return with_capabilities(describe(device_of(queue)), extensions_of(device_of(queue)));
}

}  // namespace

ContextState::ContextState(QueueHandles handles, const Options& options)
    : Settings(settings_of(options, device_behind(handles.queue.get()))),
      cpu_clock(process_cpu_time),
      store(open_store(options)),
      runtime(target, std::move(handles), binary_store(), compiler_options(options),
              options.allocator) {
  target.builds = [this](const Program& probe) { return runtime.programs.builds(probe); };
  known_limits = [this] { return limits(false); };
}

std::optional<Limits> ContextState::limits(bool measure) {
  const Turn turn = measure ? tuner.take_turn() : Turn{};
  {
    const std::scoped_lock lock{limits_mutex_};
    if (const auto text = store && !limits_ ? store->read(limits_entry()) : std::nullopt)
      limits_ = decode_limits(*text);
    if (limits_ || !measure) return limits_;
  }
  return measure_limits();
}

Limits ContextState::measure_limits() {
  const Turn turn = tuner.take_turn();
  const Limits measured = detail::measure_limits(
      runtime, {.wall = clock, .cpu = cpu_clock, .cores = key_of(target.device).compute_units});
  require_kernels_run(runtime);
  if (store && !measured.busy) store->write(limits_entry(), encode_limits(measured));
  const std::scoped_lock lock{limits_mutex_};
  if (!limits_ || limits_->busy || !measured.busy) limits_ = measured;
  return measured;
}

std::unique_ptr<Store> ContextState::open_store(const Options& options) {
  const auto folder = cache_folder(options);
  if (!folder) return nullptr;
  return std::make_unique<Store>(*folder, options.cache_limit, [this](const std::string& trouble) {
    if (log)
      std::call_once(warned, [&] { log("warning: the cache costs a search: " + trouble + '\n'); });
  });
}

BinaryStore ContextState::binary_store() const {
  if (!store) return {};
  // Unlike a pick, a binary is the same for any number of compute units.
  const auto name = [device = target.device](const std::string& key) {
    return "programs/" +
           hash(fmt::format("{}\n{}\n{}\n{}", device.platform, device.name, device.driver, key));
  };
  return {[this, name](const std::string& key) { return store->read(name(key)); },
          [this, name](const std::string& key, const std::string& binary) {
            store->write(name(key), binary);
          }};
}

CompilerOptions ContextState::compiler_options(const Options& options) const {
  CompilerOptions compilers{.count = build_jobs, .helper = helper_program(options)};
  if (!store) return compilers;
  // If a compiler crashes, the next process builds that program in its race, where a ban finds it.
  compilers.watch = [this](const std::string& source, const std::function<void()>& build) {
    Quarantine quarantine{*store, subject_of("a build on a thread"), kernels, ""};
    if (quarantine.bans(source)) return;
    quarantine.note_first_run(source);
    build();
    quarantine.clear_note();
  };
  return compilers;
}

std::string ContextState::limits_entry() const {
  return "limits/" + hash(key_of(target.device).text());
}

}  // namespace kernpick::detail

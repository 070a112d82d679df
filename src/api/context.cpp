#include <kernpick/context.hpp>

#include "api/settings.hpp"
#include "api/state.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/devices.hpp"
#include "search/formats.hpp"

namespace kernpick {
namespace {

cl_device_id chosen_device(const Options& options) {
  detail::require_not_forked();
  const detail::Installed installed = detail::find_devices();
  return installed.ids[detail::choose_device(installed.devices, detail::device_name(options),
                                             installed.empty_platforms)];
}

}  // namespace

std::vector<DeviceInfo> devices() { return detail::find_devices().devices; }
std::vector<std::size_t> preferred_devices() { return detail::preferred_among(devices()); }

Context::Context() : Context(Options{}) {}

Context::Context(const Options& options)
    : Context(std::make_shared<detail::ContextState>(detail::open_queue(chosen_device(options)),
                                                     options)) {}

Context::Context(std::shared_ptr<detail::ContextState> state) : state_(std::move(state)) {}

Context Context::adopt(cl_command_queue queue, const Options& options) {
  return Context{std::make_shared<detail::ContextState>(detail::retain_queue(queue), options)};
}

cl_command_queue Context::queue() const { return state_->queue.handle(); }
cl_context Context::context() const { return state_->queue.context(); }
cl_device_id Context::device() const { return detail::device_of(queue()); }
const DeviceInfo& Context::info() const { return state_->target.device; }

void Context::finish() const {
  state_->queue.finish();
  state_->queue.report_bad_index();
}

void Context::wait_for_searches() const {
  detail::require_not_forked();
  state_->tuner.background().finish_all();
}

Limits Context::limits() const {
  detail::require_not_forked();
  return state_->limits(true).value();
}

Limits Context::measure_limits() const {
  detail::require_not_forked();
  return state_->measure_limits();
}

std::string Context::export_picks() const {
  return detail::encode_export(state_->tuner.picks().used());
}

std::size_t Context::import_picks(std::string_view exported) {
  std::size_t count = 0;
  for (const detail::Pick& pick : detail::decode_export(exported))
    count += state_->tuner.picks().add_imported(pick) ? 1 : 0;
  return count;
}

Statistics Context::statistics() const {
  Statistics statistics{state_->runtime.programs.compiled(), state_->runtime.programs.loaded(),
                        state_->tuner.candidates_tried(), state_->tuner.search_time(),
                        state_->queue.scratch_bytes()};
  if (state_->store) statistics.cache_error = state_->store->first_write_error();
  statistics.pending_searches = state_->tuner.background().count();
  return statistics;
}

}  // namespace kernpick

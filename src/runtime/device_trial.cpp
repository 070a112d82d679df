#include "runtime/device_trial.hpp"

namespace kernpick::detail {
namespace {

void fill(Guarded& buffer, std::size_t slot, Tensor tensor, const Conditions& conditions) {
  if (conditions.with_mean) {
    tensor.values.low += tensor.values.mean;
    tensor.values.high += tensor.values.mean;
    tensor.tolerance.relative += tensor.tolerance.with_mean;
  }
  // Two sums that are close may round apart. A result that involves no arithmetic stays exact.
  if (is_narrow(tensor.type) && tensor.tolerance.absolute > 0) {
    constexpr double least_float16 = 0x1p-24;
    tensor.tolerance.relative += spacing_of(tensor.type);
    tensor.tolerance.absolute += tensor.type == DataType::float16 ? least_float16 : 0;
  }
  Contents contents = is_floating(tensor.type) ? shared::CONTENTS_REALS : shared::CONTENTS_INTEGERS;
  if (tensor.use == Tensor::Use::written && !conditions.accumulate) {
    contents = conditions.poisoned_output ? shared::CONTENTS_POISON : shared::CONTENTS_ZEROS;
  }
  buffer.fill(tensor, conditions.offsets, contents, conditions.seed * 16 + slot);
}

// Drivers may accept an allocation and fail, or swap, only when it is used.
void require_room(const std::vector<Tensor>& tensors, const DeviceInfo& device) {
  Index total = 0;
  for (const Tensor& tensor : tensors) {
    if (!tensor.is_used()) continue;
    total += Guarded::bytes_for(tensor.shape.span(), tensor.type) * (tensor.is_result() ? 2 : 1);
  }
  if (total > device.memory_bytes) {
    fail(ErrorCode::out_of_memory, "a trial needs {} bytes, and the device has {}", total,
         device.memory_bytes);
  }
}

}  // namespace

DeviceTrial::DeviceTrial(Runtime& runtime, const Task& task, Index slice)
    : runtime_(runtime), task_(task), reference_(task.reference(runtime.target)) {
  const auto tensors_in = [&](bool training) {
    Request request = Conditions{.slice = slice}.request_for(task);
    request.training = training;
    return task.tensors(request, runtime.target.precision);
  };
  const std::vector<Tensor> tensors = tensors_in(true), in_inference = tensors_in(false);
  require_room(tensors, runtime.target.device);
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const Tensor& tensor = tensors[index];
    if (!tensor.is_used() && !in_inference[index].is_used()) continue;
    slots_.push_back({index, Guarded{runtime, tensor.shape.span(), tensor.type}, std::nullopt});
    if (tensor.is_result())
      slots_.back().expected.emplace(runtime, tensor.shape.span(), tensor.type);
  }
}

void DeviceTrial::compute_expected(const Conditions& conditions) {
  fill_tensors(conditions);
  enqueue_reference(conditions);
  runtime_.queue.finish();
}

void DeviceTrial::stage(const Candidate& candidate, const Conditions& conditions) {
  Plan plan = candidate.is_built_in()
                  ? plan_call(task_, candidate, runtime_.target, conditions.request_for(task_))
                  : Plan{runtime_.target, 0};
  fill_tensors(conditions);
  if (!conditions.unchecked) enqueue_reference(conditions);
  fill_scratch(plan.scratch_bytes() / float_bytes);
  staged_.insert_or_assign(candidate.name, Staged{std::move(plan)});
}

void DeviceTrial::run(const Candidate& candidate, int calls) {
  filled_for_.reset();
  Staged& staged = staged_.at(candidate.name);
  if (!staged.linked) staged.linked = runtime_.programs.link(staged.plan);
  for (int call = 0; call < calls; ++call) {
    candidate.is_built_in()
        ? runtime_.queue.run(*staged.linked, call_, scratch_ ? scratch_->memory() : Memory{})
        : candidate.run_own(call_);
  }
  runtime_.queue.finish();
}

void DeviceTrial::run_empty(int calls) {
  const LinkedPlan empty = runtime_.programs.link(empty_plan(runtime_.target));
  for (int call = 0; call < calls; ++call) runtime_.queue.run(empty, {});
  runtime_.queue.finish();
}

std::optional<std::string> DeviceTrial::inspect() {
  std::vector<Guarded::Inspection> all;
  all.reserve(slots_.size() + 1);
  for (const Slot& slot : slots_)
    all.push_back({&slot.actual, slot.expected ? &*slot.expected : nullptr});
  all.push_back({&*scratch_});
  return Guarded::inspect(runtime_, all);
}

void DeviceTrial::fill_tensors(const Conditions& conditions) {
  if (filled_for_ == conditions) return;
  filled_for_.reset();
  const Request request = conditions.request_for(task_);
  tensors_ = task_.tensors(request, runtime_.target.precision);
  call_ = task_.trial_call(request, conditions.seed > 1);
  for (Slot& slot : slots_) {
    fill(slot.actual, slot.index, tensors_[slot.index], conditions);
    call_.tensors[slot.index] = slot.actual.memory();
  }
  filled_for_ = conditions;
}

void DeviceTrial::enqueue_reference(const Conditions& conditions) {
  Conditions values = conditions;
  values.offsets = Conditions::Offsets::none;
  values.poisoned_output = true;
  if (expected_for_ == values) return;
  expected_for_.reset();
  Call call = call_;
  for (Slot& slot : slots_) {
    if (!slot.expected) continue;
    fill(*slot.expected, slot.index, tensors_[slot.index], values);
    call.tensors[slot.index] = slot.expected->memory();
  }
  runtime_.run(plan_call(task_, reference_, runtime_.target, conditions.request_for(task_)), call);
  expected_for_ = values;
}

void DeviceTrial::fill_scratch(Index floats) {
  try {
    if (!scratch_ || scratch_->capacity() < floats) scratch_.emplace(runtime_, floats);
    scratch_->fill(writes("scratch", {floats}, {}), Conditions::Offsets::aligned,
                   shared::CONTENTS_POISON, 0);
    runtime_.queue.finish();
  } catch (const Error&) {
    scratch_.reset();  // it may fail at every use, and the next candidate may need less
    runtime_.spare_buffers.drop_all();
    throw;
  }
}

}  // namespace kernpick::detail

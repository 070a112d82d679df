#include "plan/task.hpp"

#include <algorithm>

namespace kernpick::detail {
namespace {

double bytes_moved(const std::vector<Tensor>& tensors) {
  Index total = 0;
  for (const Tensor& tensor : tensors) {
    const Index passes = tensor.use == Tensor::Use::updated ? 2 : 1;
    if (tensor.is_used())
      total += passes * std::min(tensor.shape.count(), tensor.shape.span()) * bytes_of(tensor.type);
  }
  return static_cast<double>(total);
}

}  // namespace

double Task::bytes() const { return bytes_moved(tensors({batch}, Precision::float32)); }

double Task::least_bytes() const {
  std::vector<Tensor> whole = tensors({batch}, Precision::float32);
  std::erase_if(whole, [](const Tensor& tensor) { return tensor.is_read_in_part; });
  return bytes_moved(whole);
}

Request Task::request_of(const Call& call, const Device& device) const {
  const Index alignment = is_narrow(type) ? device.alignment() : widest_load;
  Request request = call.request(batch);
  for (std::size_t slot = 0; slot < arguments->tensors.size(); ++slot)
    request.misaligned[slot] = call.tensors[slot].offset % alignment != 0;
  return request;
}

Request Task::allowed(Request request) const {
  if (objection && !objection(request).empty()) request.training = false;
  return request;
}

Request Task::slice(Index part) const {
  if (part == length()) return allowed({batch});
  return allowed(batch > 1 ? Request{.batch = part} : Request{.batch = batch, .sizes = {part}});
}

Call Task::trial_call(const Request& request, bool is_later) const {
  Call call{.batch = request.batch != batch ? std::optional{request.batch} : std::nullopt,
            .accumulate = request.accumulate,
            .sizes = request.sizes,
            .training = request.training};
  for (std::size_t slot = 0; slot < arguments->scalars.size(); ++slot)
    call.scalars[slot] = arguments->scalars[slot].in_trials[is_later ? 1 : 0];
  return call;
}

std::vector<Tensor> tensors_of_call(const Task& task, const Request& request, Precision precision) {
  if (request.batch < 0) refuse("batch is {}, and at least 0 is needed", request.batch);
  if (request.batch > max_elements)
    refuse("batch is {}, and less than 2^31 is needed", request.batch);
  std::vector<Tensor> tensors = task.tensors(request, precision);
  if (!task.is_empty(request)) return tensors;
  for (Tensor& tensor : tensors) {
    const bool is_filled = tensor.use == Tensor::Use::written && tensor.shape.count() > 0;
    if (tensor.is_used() && !is_filled) tensor.use = Tensor::Use::ignored;
    if (is_filled && tensor.shape.has_gaps())
      refuse("a size is 0, so .{} would be all zeros; that needs it to have no gaps", tensor.name);
  }
  return tensors;
}

Plan plan_call(const Task& task, const Candidate& candidate, const Target& target,
               const Request& request) {
  const auto within = [&](Index limit) {
    Plan plan{target, limit};
    candidate.add_steps(plan, request);
    return plan;
  };
  const bool is_smaller =
      request.batch < task.batch || (request.batch == task.batch && request.sizes != Sizes{});
  if (is_smaller && (request.misaligned.none() || !task.copies_what_is_misaligned(target))) {
    try {
      return within(scratch_needed(task, candidate, target));
    } catch (const Error& error) {
      // Other sizes can call for a copy that the task's own do not.
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
  }
  return within(target.scratch_limit);
}

std::optional<Plan> try_plan(const Task& task, const Candidate& candidate, const Target& target) {
  if (!candidate.is_usable() || !candidate.is_built_in()) return std::nullopt;
  try {
    return plan_call(task, candidate, target, {task.batch});
  } catch (const Error&) {
    return std::nullopt;
  }
}

Index scratch_needed(const Task& task, const Candidate& candidate, const Target& target) {
  return std::max(plan_call(task, candidate, target, {task.batch, false}).scratch_bytes(),
                  plan_call(task, candidate, target, {task.batch, true}).scratch_bytes());
}

}  // namespace kernpick::detail

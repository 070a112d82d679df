#include <ostream>

#include "cores/reduce.hpp"
#include "ops/operations.hpp"
#include "ops/rules.hpp"
#include "plan/family.hpp"

namespace kernpick {
namespace detail {
namespace {

using Job = PlainJob<MaxPool2d>;
using Use = Tensor::Use;

// Mirrors pooling.cl.
struct Pooling {
  std::int32_t planes, height, width, out_height, out_width;
  std::int32_t window_height, window_width, pad_y, pad_x, stride_y, stride_x;
  std::int32_t accumulate;
};

Size2d stride_of(const MaxPool2d& op) { return op.stride.value_or(op.window); }

Index windows_along(const MaxPool2d& op, Index Size2d::*axis, std::string_view name) {
  const Index window = op.window.*axis;
  const Index padded = op.input.*axis + 2 * op.padding.*axis;
  if (2 * op.padding.*axis > window) {
    refuse("padding.{} is {}, and at most half the window ({}) is allowed", name, op.padding.*axis,
           window);
  }
  require_at_least(fmt::format("the padded input's {}", name), padded, 1);
  if (window > padded) {
    refuse("window is larger than the padded input: its {} is {}, and at most {} fits", name,
           window, padded);
  }
  return (padded - window) / stride_of(op).*axis + 1;
}

Size2d windows_of(const MaxPool2d& op) {
  require_at_least("batch", op.batch, 1);
  require_at_least("channels", op.channels, 1);
  require_at_least("input", op.input, 1);
  require_at_least("window", op.window, 1);
  require_at_least("padding", op.padding, 0);
  require_at_least("stride", stride_of(op), 1);
  return {windows_along(op, &Size2d::height, "height"), windows_along(op, &Size2d::width, "width")};
}

Pooling packed(const Job& job) {
  const auto& [op, request] = job;
  const Size2d out = windows_of(op);
  return {int32(request.batch * op.channels),
          int32(op.input.height),
          int32(op.input.width),
          int32(out.height),
          int32(out.width),
          int32(op.window.height),
          int32(op.window.width),
          int32(op.padding.height),
          int32(op.padding.width),
          int32(stride_of(op).height),
          int32(stride_of(op).width),
          int32(request.accumulate)};
}

// One work-item to each element of planes of the given size.
template <class... Addresses>
void launch(Plan& plan, const Job& job, const char* kernel, Size2d size, Addresses... tensors) {
  const Pooling pool = packed(job);
  plan.launch(Program{"max_pool.cl"}, kernel,
              Grid::covering(pool.planes * size.height * size.width, small_group(plan.device())),
              pool, Divisor{size.height}, Divisor{size.width}, tensors...);
}

template <class... Addresses>
void launch_reference(Plan& plan, const Job& job, const char* kernel, Addresses... tensors) {
  const Pooling pool = packed(job);
  plan.launch(Program{"max_pool_reference.cl"}, kernel,
              Grid::covering(pool.planes, small_group(plan.device())), pool, tensors...);
}

void add_forward(Plan& plan, const Job& job) {
  launch(plan, job, "forward", windows_of(job.op), Address{0}, Address{1});
}

void add_backward(Plan& plan, const Job& job) {
  const MaxPool2d& op = job.op;
  const bool apart =
      stride_of(op).height >= op.window.height && stride_of(op).width >= op.window.width;
  launch(plan, job, apart ? "backward_by_window" : "backward_by_pixel",
         apart ? windows_of(op) : op.input, Address{0}, Address{1}, Address{2});
}

void add_forward_reference(Plan& plan, const Job& job) {
  launch_reference(plan, job, "forward", Address{0}, Address{1});
}

void add_backward_reference(Plan& plan, const Job& job) {
  launch_reference(plan, job, "backward", Address{0}, Address{1}, Address{2});
}

std::vector<Tensor> tensors_of(const MaxPool2d& op, Direction direction, Index batch) {
  require_at_least("batch", batch, 1);
  const Size2d out = windows_of(op);
  const Index input = elements_of("input", {batch, op.channels, op.input.height, op.input.width});
  const Index output = elements_of("output", {batch, op.channels, out.height, out.width});
  if (direction == Direction::forward) {
    return {{"input", Use::read, input}, {"output", Use::written, output}};
  }
  const Index windows_over_a_pixel = ceil_div(op.window.height, stride_of(op).height) *
                                     ceil_div(op.window.width, stride_of(op).width);
  return {{"grad_output", Use::read, output},
          {"input", Use::read, input},
          {"grad_input", Use::written, input,
           roundings(2 * static_cast<double>(windows_over_a_pixel))}};
}

}  // namespace

Description describe(MaxPool2d& op) {
  return {"max_pool2d",
          {{"batch", &op.batch},
           {"channels", &op.channels},
           {"input", &op.input},
           {"window", &op.window},
           {"padding", &op.padding},
           {"stride", &op.stride}}};
}

Task task_of(const MaxPool2d& op, Direction direction) {
  const bool forward = direction == Direction::forward;
  const Size2d out = windows_of(op);
  Task task;
  task.batch = op.batch;
  task.flops = static_cast<double>(
      volume({op.batch, op.channels, out.height, out.width, op.window.height, op.window.width}));
  task.tensors = [op, direction](Index batch, Precision) {
    return tensors_of(op, direction, batch);
  };
  task.candidates =
      enlist_plain(op, op.batch,
                   {{"pool", forward ? always<Job, add_forward> : always<Job, add_backward>},
                    {reference_name, forward ? always<Job, add_forward_reference>
                                             : always<Job, add_backward_reference>}});
  return task;
}

}  // namespace detail

Size2d MaxPool2d::output_size() const {
  return detail::naming(detail::text_of(*this), [&] { return detail::windows_of(*this); });
}
std::size_t MaxPool2d::input_bytes() const { return detail::forward_bytes(*this, 0); }
std::size_t MaxPool2d::output_bytes() const { return detail::forward_bytes(*this, 1); }

std::ostream& operator<<(std::ostream& out, const MaxPool2d& op) {
  return out << detail::text_of(op);
}

}  // namespace kernpick

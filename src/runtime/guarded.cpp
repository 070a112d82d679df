#include "runtime/guarded.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <limits>

namespace kernpick::detail {
namespace {

constexpr Index guard_elements = 4096;

// A CPU's group is one work-item, which goes through a long run of elements.
Index elements_per_item(const Device& device) { return device.is_cpu ? 4096 : 16; }

Program trial_program(const Target& target, DataType type) {
  const Program program{"lib/trial.cl", {{"PER_ITEM", elements_per_item(target.device)}}};
  if (type == DataType::int64) return program.with({{"INTEGER", "long"}});
  if (bytes_of(type) == 1) return program.with({{"INTEGER", "uchar"}});
  return program.storing({type});
}

// After a reset, AMD's driver and Rusticl report success for commands that they drop.
[[noreturn]] void fail_to_run() {
  fail(ErrorCode::device_lost,
       "the driver accepts kernels and does not run them, as after a reset of the device; the "
       "context is lost, and can run nothing more");
}

Index start_for(Conditions::Offsets offsets, std::uint32_t seed) {
  if (offsets == Conditions::Offsets::none) return 0;
  return offsets == Conditions::Offsets::aligned ? guard_elements
                                                 : guard_elements - 1 - 2 * (seed % 8);
}

}  // namespace

Plan empty_plan(const Target& target, DataType type) {
  Plan plan{target, 0};
  plan.launch(trial_program(target, type), "empty", {});
  return plan;
}

void require_kernels_run(Runtime& runtime) {
  Guarded probe{runtime, 1};
  probe.fill(reads("a probe", {1}), Conditions::Offsets::none, shared::CONTENTS_REALS, 1);
  if (Guarded::inspect(runtime, {{&probe}})) fail_to_run();
}

Index Guarded::bytes_for(Index capacity, DataType type) {
  return (capacity + 2 * guard_elements) * bytes_of(type);
}

Guarded::Guarded(Runtime& runtime, Index capacity, DataType type)
    : runtime_(&runtime),
      capacity_(capacity),
      buffer_(runtime.spare_buffers.take(bytes_for(capacity, type))) {}

Memory Guarded::memory() const { return buffer_->at(zone_.start * bytes_of(tensor_.type)); }

Grid Guarded::grid() const {
  const Device& device = runtime_->target.device;
  return Grid::covering(ceil_div(zone_.size, elements_per_item(device)),
                        device.is_cpu ? 1 : std::min<Index>(64, device.max_work_group));
}

std::string Guarded::element(Index index) const {
  std::vector<std::byte> bytes(bytes_of(tensor_.type));
  runtime_->queue.read(buffer_->at((zone_.start + index) * bytes.size()), bytes);
  if (is_floating(tensor_.type)) return fmt::to_string(decode(bytes, tensor_.type).front());
  std::int64_t integer = 0;
  std::memcpy(&integer, bytes.data(), bytes.size());
  return fmt::to_string(tensor_.type == DataType::int32 ? static_cast<std::int32_t>(integer)
                                                        : integer);
}

void Guarded::fill(const Tensor& tensor, Conditions::Offsets offsets, Contents contents,
                   std::uint32_t seed) {
  // Around an input, NaN shows a read that reaches the result. Around a result, a number shows an
  // addition, which would leave NaN as it was.
  const float guard = tensor.is_result() ? 0.0078125F : std::numeric_limits<float>::quiet_NaN();
  tensor_ = tensor;
  zone_ = {.size = static_cast<std::uint32_t>(capacity_ + 2 * guard_elements),
           .start = static_cast<std::uint32_t>(start_for(offsets, seed)),
           .count = static_cast<std::uint32_t>(tensor.shape.span()),
           .contents = static_cast<int>(contents),
           .seed = seed,
           .low = tensor.values.low,
           .high = tensor.values.high,
           .has_special = int32(tensor.values.now_and_then.has_value()),
           .special = tensor.values.now_and_then.value_or(0),
           .guard = guard};
  Plan plan{runtime_->target, 0};
  plan.launch(trial_program(plan.target(), tensor.type), "fill", grid(), zone_,
              Address{0, 0, tensor.type});
  runtime_->run(std::move(plan), {.tensors = {buffer_->at()}});
}

std::optional<std::string> Guarded::inspect(Runtime& runtime, const std::vector<Inspection>& all) {
  static std::atomic<std::uint32_t> inspections = 0;
  const std::uint32_t serial = inspections++ << 1 | 1;
  std::vector<shared::Findings> found(all.size());
  const std::span bytes = std::as_writable_bytes(std::span{found});
  const auto findings = runtime.spare_buffers.take(std::ssize(bytes));
  runtime.queue.clear(findings->at(), bytes.size());
  for (std::size_t index = 0; index < all.size(); ++index)
    all[index].actual->start_inspection(all[index].expected, serial,
                                        findings->at(index * sizeof(shared::Findings)));
  runtime.queue.read(findings->at(), bytes);

  for (std::size_t index = 0; index < all.size(); ++index) {
    if (found[index].receipt != serial) fail_to_run();
    if (auto fault = all[index].actual->fault_in(found[index], all[index].expected)) return fault;
  }
  return std::nullopt;
}

void Guarded::start_inspection(const Guarded* expected, std::uint32_t serial,
                               Memory findings) const {
  const std::int32_t comparison = !tensor_.is_result()        ? shared::COMPARE_WITH_CONTENTS
                                  : expected == nullptr       ? shared::COMPARE_NONE
                                  : is_floating(tensor_.type) ? shared::COMPARE_WITH_EXPECTED
                                                              : shared::COMPARE_INTEGERS;
  Plan plan{runtime_->target, 0};
  plan.launch(trial_program(plan.target(), tensor_.type), "inspect", grid(), zone_,
              Address{0, 0, tensor_.type}, comparison, Address{1, 0, tensor_.type},
              static_cast<float>(tensor_.tolerance.absolute),
              static_cast<float>(tensor_.tolerance.relative), int32(tensor_.shape.has_gaps()),
              serial, Address{2});
  const Memory wanted = expected != nullptr ? expected->memory() : Memory{};
  runtime_->run(std::move(plan), {.tensors = {buffer_->at(), wanted, findings}});
}

std::optional<std::string> Guarded::fault_in(const shared::Findings& found,
                                             const Guarded* expected) const {
  const std::string_view name = tensor_.name;
  if (found.unexpected > 0)
    fail(ErrorCode::driver, "the reference kernel left {} unwritten, so nothing can be checked",
         name);
  if (found.before > 0) return fmt::format("wrote before the start of {}", name);
  if (found.after > 0) return fmt::format("wrote past the end of {}", name);
  if (found.wrong == 0) return std::nullopt;
  if (!tensor_.is_result()) return fmt::format("changed {}, which it may only read", name);
  if (found.unwritten == zone_.count) return fmt::format("wrote nothing to {}", name);
  const std::uint32_t first_wrong = ~found.first_wrong_inverted;
  if (found.unwritten == found.wrong) {
    return fmt::format("left {} of {} elements of {} unwritten, from element {}", found.wrong,
                       zone_.count, name, first_wrong);
  }
  return fmt::format("wrong result in {} of {} elements of {}: element {} is {}, not {}",
                     found.wrong, zone_.count, name, first_wrong, element(first_wrong),
                     expected->element(first_wrong));
}

}  // namespace kernpick::detail

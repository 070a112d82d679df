#include <kernpick/kernpick.h>

#include <algorithm>
#include <sstream>

#include "c/named_layer.hpp"
#include "c/named_options.hpp"
#include "ops/operations.hpp"
#include "system/host.hpp"

namespace kp = kernpick;

struct kernpick_options : kp::Options {};
struct kernpick_context : kp::Context {};
struct kernpick_operation : kp::detail::NamedLayer {
  using NamedLayer::NamedLayer;
};

namespace {

using kp::detail::refuse;

kernpick_status status_of(kp::ErrorCode code) {
  switch (code) {
    case kp::ErrorCode::bad_input:
      return KERNPICK_BAD_INPUT;
    case kp::ErrorCode::out_of_memory:
      return KERNPICK_OUT_OF_MEMORY;
    case kp::ErrorCode::device_lost:
      return KERNPICK_DEVICE_LOST;
    case kp::ErrorCode::no_device:
      return KERNPICK_NO_DEVICE;
    case kp::ErrorCode::no_candidate:
      return KERNPICK_NO_CANDIDATE;
    default:
      return KERNPICK_DRIVER;
  }
}

kernpick_status failed(kernpick_status status, const char* message) noexcept {
  std::string& last_error = kp::detail::text_of_this_thread();
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

template <class Work>
kernpick_status attempt(Work work) noexcept {
  try {
    work();
    return KERNPICK_OK;
  } catch (const kp::Error& error) {
    return failed(status_of(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return failed(KERNPICK_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return failed(KERNPICK_DRIVER, error.what());
  } catch (...) {
    return failed(KERNPICK_DRIVER, "an exception of an unknown type");
  }
}

template <class Value>
Value* present(Value* pointer, std::string_view name) {
  if (pointer == nullptr) refuse("the argument `{}` is null", name);
  return pointer;
}

template <class Value>
std::span<const Value> array(const Value* first, std::size_t count, std::string_view name) {
  return {count > 0 ? present(first, name) : first, count};
}

// Sets `*result` to what `make` returns, or to null if that fails.
template <class Value, class Make>
kernpick_status give(Value** result, std::string_view name, Make make) noexcept {
  return attempt([&] {
    *present(result, name) = nullptr;
    *result = make();
  });
}

char* copy_of(const std::string& text) {
  char* copy = new char[text.size() + 1]{};
  std::ranges::copy(text, copy);
  return copy;
}

}  // namespace

const char* kernpick_last_error() { return kp::detail::text_of_this_thread().c_str(); }

void kernpick_text_destroy(char* text) { delete[] text; }

kernpick_status kernpick_options_create(kernpick_options** options) {
  return give(options, "options", [] { return new kernpick_options; });
}

void kernpick_options_destroy(kernpick_options* options) { delete options; }

kernpick_status kernpick_options_set(kernpick_options* options, const char* name,
                                     const char* value) {
  return attempt([&] {
    kp::detail::set_option(*present(options, "options"), present(name, "name"),
                           present(value, "value"));
  });
}

kernpick_status kernpick_options_set_allocator(kernpick_options* options,
                                               kernpick_allocate allocate, kernpick_release release,
                                               void* user) {
  return attempt([&] {
    present(allocate, "allocate");
    present(release, "release");
    present(options, "options")->allocator = {
        [=](cl_context context, std::size_t bytes) {
          kp::Memory memory;
          memory.mem = allocate(user, context, bytes, &memory.offset);
          return memory;
        },
        [=](const kp::Memory& memory) { release(user, memory.mem, memory.offset); }};
  });
}

kernpick_status kernpick_options_set_progress(kernpick_options* options,
                                              kernpick_progress on_progress, void* user) {
  return attempt([&] {
    present(on_progress, "on_progress");
    present(options, "options")->on_progress = [=](const kp::Progress& progress) {
      on_progress(user, progress.problem.c_str(), progress.candidate.c_str(), progress.index,
                  progress.count);
    };
  });
}

kernpick_status kernpick_context_create(cl_command_queue queue, const kernpick_options* options,
                                        kernpick_context** context) {
  return give(context, "context", [&] {
    const kp::Options given = options != nullptr ? *options : kernpick_options{};
    return new kernpick_context{queue != nullptr ? kp::Context::adopt(queue, given)
                                                 : kp::Context{given}};
  });
}

void kernpick_context_destroy(kernpick_context* context) { delete context; }

cl_command_queue kernpick_context_queue(const kernpick_context* context) {
  return context != nullptr ? context->queue() : nullptr;
}

cl_context kernpick_context_opencl(const kernpick_context* context) {
  return context != nullptr ? context->context() : nullptr;
}

kernpick_status kernpick_context_export_picks(const kernpick_context* context, char** exported) {
  return give(exported, "exported",
              [&] { return copy_of(present(context, "context")->export_picks()); });
}

kernpick_status kernpick_context_import_picks(kernpick_context* context, const char* exported,
                                              size_t* count) {
  return attempt([&] {
    const std::size_t taken =
        present(context, "context")->import_picks(present(exported, "exported"));
    if (count != nullptr) *count = taken;
  });
}

kernpick_status kernpick_context_finish(const kernpick_context* context) {
  return attempt([&] { present(context, "context")->finish(); });
}

kernpick_status kernpick_context_wait_for_searches(const kernpick_context* context,
                                                   int (*go_on)(void*), void* user) {
  return attempt([&] {
    kp::detail::require_not_forked();
    kp::detail::Access::state(*present(context, "context"))->tuner.background().finish_all([&] {
      return go_on == nullptr || go_on(user) != 0;
    });
  });
}

kernpick_status kernpick_operation_create(const kernpick_context* context, const char* problem,
                                          const char* candidate, kernpick_operation** operation) {
  return give(operation, "operation", [&] {
    auto made = std::make_unique<kernpick_operation>(
        *present(context, "context"), kp::detail::parse_task(present(problem, "problem")));
    if (candidate != nullptr) made->fix(candidate);
    return made.release();
  });
}

void kernpick_operation_destroy(kernpick_operation* operation) { delete operation; }

kernpick_status kernpick_operation_prepare(kernpick_operation* operation) {
  return attempt([&] { present(operation, "operation")->prepare(); });
}

kernpick_status kernpick_operation_prepare_while(kernpick_operation* operation, int (*go_on)(void*),
                                                 void* user) {
  return attempt([&] {
    present(go_on, "go_on");
    present(operation, "operation")->prepare({.go_on = [&] { return go_on(user) != 0; }});
  });
}

kernpick_status kernpick_operation_run(kernpick_operation* operation,
                                       const kernpick_tensor* tensors, size_t tensor_count,
                                       const kernpick_scalar* scalars, size_t scalar_count) {
  return attempt([&] {
    present(operation, "operation")
        ->run(array(tensors, tensor_count, "tensors"), array(scalars, scalar_count, "scalars"));
  });
}

kernpick_status kernpick_operation_tensor(const kernpick_operation* operation, const char* name,
                                          const kernpick_scalar* scalars, size_t scalar_count,
                                          kernpick_tensor_info* info) {
  return attempt([&] {
    const kp::detail::Tensor tensor =
        present(operation, "operation")->tensor(name, array(scalars, scalar_count, "scalars"));
    const auto bytes = static_cast<size_t>(tensor.bytes());
    *present(info, "info") = {tensor.is_used() ? bytes : 0, tensor.is_result(),
                              tensor.type == kp::DataType::int32, tensor.shape.has_gaps()};
  });
}

kernpick_status kernpick_operation_tensor_type(const kernpick_operation* operation,
                                               const char* name, kernpick_type* type) {
  return attempt([&] {
    *present(type, "type") =
        static_cast<kernpick_type>(present(operation, "operation")->tensor(name, {}).type);
  });
}

kernpick_status kernpick_operation_report(const kernpick_operation* operation,
                                          kernpick_format format, char** report) {
  return give(report, "report", [&] {
    const kp::Report made = present(operation, "operation")->report();
    return copy_of(format == KERNPICK_JSON ? to_json(made) : (std::ostringstream{} << made).str());
  });
}

#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/fields.hpp"
#include "ops/job.hpp"

namespace kernpick::detail {

// All that the library knows of an operation, with the descriptor's type erased: each `op` below
// points to one. The operation makes it from a Definition.
class Signature {
 public:
  virtual ~Signature() = default;

  // Throws if the descriptor is not valid.
  [[nodiscard]] Task task(const void* op, Direction direction) const;
  // From words such as "batch=64". The task is left until all of them are known to be well formed.
  [[nodiscard]] virtual std::function<Task()> read(Direction direction,
                                                   std::span<const std::string> words) const = 0;
  // "conv2d batch=64 ..."
  [[nodiscard]] virtual std::string text(const void* op) const = 0;
  // "forward conv2d batch=64 ..."
  [[nodiscard]] std::string problem(const void* op, Direction direction) const;
  // Tells the descriptors of this operation apart as the text does, and is far quicker to make.
  [[nodiscard]] virtual std::string packed(const void* op) const = 0;
  // Throws unless each field but the one named `omitted` is within its bounds.
  virtual void require_in_bounds(const void* op, std::string_view omitted = {}) const = 0;

  // The size of a tensor of the forward call; 0 if the descriptor does not use it.
  [[nodiscard]] std::size_t bytes(const void* op, std::string_view tensor) const;

  [[nodiscard]] virtual const Fields& default_fields() const = 0;
  [[nodiscard]] virtual std::vector<std::string_view> family_names() const = 0;

  std::string_view name;
  std::map<Direction, Arguments> arguments;
  std::vector<std::string_view> examples;

 protected:
  // All of the task but its text.
  [[nodiscard]] virtual Task unnamed_task(const void* op, Direction direction) const = 0;

  // The parts of a task that follow from the fields.
  [[nodiscard]] Task task_with_sizes(const Fields& fields, Direction direction) const;
  // Puts the call's batch and sizes in the fields. Throws if a size is larger than its field.
  static void shorten(const Fields& fields, const Arguments& members, const Request& request);
  // Throws if one is not valid. A slot that has no tensor gets one that is ignored.
  static std::vector<Tensor> by_slot(std::vector<Tensor> tensors, const Arguments& members);
};

}  // namespace kernpick::detail

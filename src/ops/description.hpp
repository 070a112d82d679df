// A descriptor as named fields, and the problem text that is written from and read into them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <kernpick/activation.hpp>
#include <kernpick/size2d.hpp>

#include "plan/task.hpp"

namespace kernpick::detail {

struct Field {
  std::string_view name;
  std::variant<Index*, std::optional<Index>*, Size2d*, std::optional<Size2d>*, bool*, float*,
               Activation*>
      value;
};

// Points into a descriptor. Each operation has a `describe` that makes one.
struct Description {
  std::string_view name;
  std::vector<Field> fields;
};

// "conv2d batch=64 ...", without the fields that equal `defaults` and the one named `omitted`.
std::string write_text(const Description& op, const Description& defaults,
                       std::string_view omitted);

// Sets fields from words such as "batch=64". A field that starts at zero size must be among them.
void read_fields(const Description& op, std::span<const std::string> words);

}  // namespace kernpick::detail

#include "ops/fields.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "ops/rules.hpp"
#include "plan/names.hpp"
#include "plan/text.hpp"

namespace kernpick::detail {
namespace {

std::string written(Index value) { return std::to_string(value); }
std::string written(bool value) { return value ? "true" : "false"; }
std::string written(float value) { return fmt::format("{}", value); }
std::string written(DataType type) { return std::string{name_of(type)}; }
std::string written(Layout layout) { return std::string{name_of(layout)}; }
std::string written(Size2d size) { return fmt::format("{}x{}", size.height, size.width); }
std::string written(const Axes& axes) { return fmt::to_string(fmt::join(axes, "x")); }
std::string written(const Choice& choice) {
  return std::string{choice.get() < choice.names.size() ? choice.names[choice.get()] : "invalid"};
}
template <class Value>
std::string written(const std::optional<Value>& value) {
  return value ? written(*value) : "";
}

// The activation that a bare name stands for.
Activation usual(Activation::Kind kind) {
  if (kind == Activation::Kind::leaky_relu) return Activation::leaky_relu;
  return kind == Activation::Kind::scaled_tanh ? Activation::scaled_tanh : Activation{kind};
}

std::string written(const Activation& activation) {
  std::string text{name_of(activation.kind)};
  if (activation == usual(activation.kind)) return text;
  text += ':' + written(activation.alpha);
  return activation.beta == usual(activation.kind).beta ? text
                                                        : text + ':' + written(activation.beta);
}

std::string written(const Field& field) {
  return std::visit([](const auto& value) { return written(*value); }, field.value);
}

// Each `read` returns what it expected, or nothing if that is what it found.
using Expected = std::optional<std::string>;

Expected read(std::string_view text, Index& value) {
  return read_number(text, value) ? Expected{} : "a whole number";
}

Expected read(std::string_view text, float& value) {
  return read_number(text, value) ? Expected{} : "a number";
}

Expected read(std::string_view text, bool& value) {
  return read_flag(text, value) ? Expected{} : "true or false";
}

Expected read(std::string_view text, Size2d& size) {
  const auto cross = text.find('x');
  const bool valid = read_number(text.substr(0, cross), size.height) &&
                     read_number(text.substr(cross + 1), size.width);
  return valid ? Expected{} : "a size such as 3 or 3x5";
}

Expected read(std::string_view text, DataType& type) {
  const auto found = named<DataType>(text);
  type = found.value_or(type);
  return found ? Expected{} : "float32, float16 or bfloat16, or one of int32, int64 and boolean";
}

Expected read(std::string_view text, Layout& layout) {
  const auto found = named<Layout>(text);
  layout = found.value_or(layout);
  return found ? Expected{} : "nchw or nhwc";
}

Expected read(std::string_view text, Axes& axes) {
  axes.clear();
  for (const std::string& part : split(text, "x")) {
    if (!read_number(part, axes.emplace_back())) break;
  }
  return written(axes) == text ? Expected{} : "whole numbers such as 2x3x4";
}

Expected read(std::string_view text, const Choice& choice) {
  const auto found = std::ranges::find(choice.names, text);
  if (found == choice.names.end()) return "one of " + listed(choice.names);
  choice.set(found - choice.names.begin());
  return {};
}

template <class Value>
Expected read(std::string_view text, std::optional<Value>& value) {
  return read(text, value.emplace());
}

Expected read(std::string_view text, Activation& activation) {
  const std::vector<std::string> parts = split(text, ":");
  if (const auto kind = named<Activation::Kind>(parts.empty() ? "" : parts[0])) {
    activation = usual(*kind);
    if (parts.size() <= 3 && (parts.size() < 2 || read_number(parts[1], activation.alpha)) &&
        (parts.size() < 3 || read_number(parts[2], activation.beta))) {
      return {};
    }
  }
  return fmt::format("one of {}, with any parameters as in elu:0.5",
                     listed(names<Activation::Kind>));
}

template <class Value>
void require_in_bounds(const Field& field, const Value& value) {
  if constexpr (requires { value.value(); }) {
    if (value) require_in_bounds(field, *value);
  } else if constexpr (std::is_same_v<Value, Index> || std::is_same_v<Value, Size2d>) {
    if (field.least) require_at_least(field.name, value, *field.least);
  } else if constexpr (std::is_same_v<Value, DataType>) {
    if (!field.takes_integers || !named<DataType>(name_of(value)))
      require_floating_point(field.name, value);
  } else if constexpr (std::is_same_v<Value, Axes>) {
    if (value.size() > most_axes && !field.is_a_list)
      refuse("{} has {} axes, and at most {} are allowed", field.name, value.size(), most_axes);
    if (field.is_required && value.empty()) refuse("{} has no sizes", field.name);
    for (const Index each : value) {
      if (field.least) require_at_least(field.name, each, *field.least);
    }
  } else if constexpr (std::is_same_v<Value, Choice>) {
    if (value.get() >= value.names.size())
      refuse("{} is not valid, and one of {} is needed", field.name, listed(value.names));
  } else if constexpr (std::is_same_v<Value, Layout>) {
    if (!named<Layout>(name_of(value))) refuse("layout is not valid, and nchw or nhwc is needed");
  }
}

template <class Value>
void append_size(std::vector<Index>& sizes, const Value& value) {
  if constexpr (std::is_same_v<Value, Size2d>) {
    sizes.insert(sizes.end(), {value.height, value.width});
  } else if constexpr (std::is_same_v<Value, Index>) {
    sizes.push_back(value);
  } else if constexpr (std::is_same_v<Value, Axes>) {
    sizes.insert(sizes.end(), value.begin(), value.end());
  } else if constexpr (requires { value.value(); }) {
    append_size(sizes, value.value());
  }
}

template <class Value>
void append_bytes(std::string& bytes, const Value& value) {
  if constexpr (requires { value.value(); }) {
    append_bytes(bytes, value.has_value());
    if (value) append_bytes(bytes, *value);
  } else if constexpr (std::is_same_v<Value, Axes>) {
    append_bytes(bytes, value.size());
    for (const Index each : value) append_bytes(bytes, each);
  } else if constexpr (std::is_same_v<Value, Choice>) {
    append_bytes(bytes, value.get());
  } else if constexpr (std::is_same_v<Value, Activation>) {
    append_bytes(bytes, value.kind);
    append_bytes(bytes, std::array{value.alpha, value.beta});
  } else {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

}  // namespace

Fields joined(std::initializer_list<Fields> parts) {
  Fields all;
  for (const Fields& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

void require_in_bounds(const Fields& fields, std::string_view omitted) {
  for (const Field& field : fields) {
    if (field.name != omitted)
      std::visit([&](const auto& value) { require_in_bounds(field, *value); }, field.value);
  }
}

std::string write_fields(const Fields& fields, const Fields& defaults) {
  std::string text;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string value = written(fields[i]);
    if (fields[i].is_required || value != written(defaults[i]))
      text += fmt::format(" {}={}", fields[i].name, value);
  }
  return text;
}

std::string pack_fields(const Fields& fields) {
  std::string bytes;
  bytes.reserve(fields.size() * sizeof(Size2d));
  for (const Field& field : fields)
    std::visit([&](const auto& value) { append_bytes(bytes, *value); }, field.value);
  return bytes;
}

PickKey pick_key(std::string start, const Fields& fields) {
  PickKey key{std::move(start)};
  for (const Field& field : fields) {
    const std::string text = written(field);  // empty if it is optional, and not set
    if ((field.varies || field.name == "batch") && !text.empty()) {
      std::visit([&](const auto& value) { append_size(key.sizes, *value); }, field.value);
    } else if (const auto* real = std::get_if<float*>(&field.value)) {
      // It is a kernel's argument, so its value matters only where 0 switches work off.
      if (**real == 0) key.layer += fmt::format(" {}=0", field.name);
    } else {
      key.layer += fmt::format(" {}={}", field.name, text);
    }
  }
  return key;
}

void read_fields(std::string_view operation, const Fields& fields,
                 std::span<const std::string> words) {
  std::vector<std::string_view> all;
  std::vector<std::string_view> missing;
  for (const Field& field : fields) {
    all.push_back(field.name);
    if (field.is_required) missing.push_back(field.name);
  }
  std::vector<std::string_view> seen;
  for (const std::string_view word : words) {
    const auto equals = word.find('=');
    const auto field = std::ranges::find(fields, word.substr(0, equals), &Field::name);
    if (equals == std::string_view::npos || field == fields.end()) {
      refuse("at \"{}\": expected field=value, where {} has the fields {}", word, operation,
             listed(all));
    }
    if (std::ranges::count(seen, field->name) > 0) {
      refuse("at \"{}\": {} is given twice", word, field->name);
    }
    const auto read_value = [&](const auto& value) {
      return read(word.substr(equals + 1), *value);
    };
    if (const Expected expected = std::visit(read_value, field->value)) {
      refuse("at \"{}\": expected {}", word, *expected);
    }
    seen.push_back(field->name);
    std::erase(missing, field->name);
  }
  if (!missing.empty()) refuse("at the end: {} also needs {}", operation, listed(missing));
}

}  // namespace kernpick::detail

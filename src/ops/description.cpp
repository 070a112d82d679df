#include "ops/description.hpp"

#include <algorithm>

#include "plan/names.hpp"
#include "plan/text.hpp"

namespace kernpick::detail {
namespace {

std::string written(Index value) { return std::to_string(value); }
std::string written(bool value) { return value ? "true" : "false"; }
std::string written(float value) { return fmt::format("{}", value); }
std::string written(Size2d size) { return fmt::format("{}x{}", size.height, size.width); }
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
  return std::visit([](const auto* value) { return written(*value); }, field.value);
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

// Sizes have no default; padding, which may be zero, has.
bool is_required(const Field& field) {
  const bool is_size =
      std::holds_alternative<Index*>(field.value) || std::holds_alternative<Size2d*>(field.value);
  return is_size && !field.name.ends_with("padding") && written(field).starts_with('0');
}

}  // namespace

std::string write_text(const Description& op, const Description& defaults,
                       std::string_view omitted) {
  std::string text{op.name};
  for (std::size_t i = 0; i < op.fields.size(); ++i) {
    const Field& field = op.fields[i];
    const std::string value = written(field);
    if (field.name == omitted) continue;
    if (value == written(defaults.fields[i]) && !is_required(defaults.fields[i])) continue;
    text += fmt::format(" {}={}", field.name, value);
  }
  return text;
}

void read_fields(const Description& op, std::span<const std::string> words) {
  std::vector<std::string_view> all;
  std::vector<std::string_view> missing;
  for (const Field& field : op.fields) {
    all.push_back(field.name);
    if (is_required(field)) missing.push_back(field.name);
  }
  std::vector<std::string_view> seen;
  for (const std::string_view word : words) {
    const auto equals = word.find('=');
    const auto field = std::ranges::find(op.fields, word.substr(0, equals), &Field::name);
    if (equals == std::string_view::npos || field == op.fields.end()) {
      refuse("at \"{}\": expected field=value, where {} has the fields {}", word, op.name,
             listed(all));
    }
    if (std::ranges::count(seen, field->name) > 0) {
      refuse("at \"{}\": {} is given twice", word, field->name);
    }
    const auto read_value = [&](auto* value) { return read(word.substr(equals + 1), *value); };
    if (const Expected expected = std::visit(read_value, field->value)) {
      refuse("at \"{}\": expected {}", word, *expected);
    }
    seen.push_back(field->name);
    std::erase(missing, field->name);
  }
  if (!missing.empty()) refuse("at the end: {} also needs {}", op.name, listed(missing));
}

}  // namespace kernpick::detail

// A descriptor as named fields, and the problem text that is written from and read into them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <kernpick/activation.hpp>
#include <kernpick/size2d.hpp>
#include <kernpick/strided.hpp>

#include "plan/task.hpp"

namespace kernpick::detail {

// Points to an enumerator, and has the names of them all.
struct Choice {
  template <class Enum>
  Choice(Enum* place, std::span<const std::string_view> all)
      : names(all),
        get([place] { return static_cast<std::size_t>(*place); }),
        set([place](std::size_t index) { *place = static_cast<Enum>(index); }) {}

  const Choice& operator*() const { return *this; }

  std::span<const std::string_view> names;
  std::function<std::size_t()> get;
  std::function<void(std::size_t)> set;
};

// Points into a descriptor.
struct Field {
  std::string_view name;
  std::variant<Index*, std::optional<Index>*, Size2d*, std::optional<Size2d>*, bool*, float*,
               std::optional<float>*, Activation*, DataType*, std::optional<DataType>*, Layout*,
               Axes*, Choice>
      value;
  std::optional<Index> least{};  // of a whole number, which must then also be below 2^31
  bool is_required = false;      // in a problem text
  bool varies = false;  // with the data, as an image's size does. A batch always counts as such.
  bool takes_integers = false;  // as a type
  bool is_a_list = false;       // Axes that may have any length
};
using Fields = std::vector<Field>;

// A size that has no default.
template <class Size>
Field required(std::string_view name, Size* size) {
  return {name, size, 1, true};
}

// Near values of this size may share a pick.
inline Field varying(Field field, bool varies = true) {
  field.varies = varies;
  return field;
}

template <class Type>
Field any_type(std::string_view name, Type* type) {
  return {.name = name, .value = type, .takes_integers = true};
}

Fields joined(std::initializer_list<Fields> parts);

// Throws unless each field but the one named `omitted` is within its bounds.
void require_in_bounds(const Fields& fields, std::string_view omitted = {});

// " batch=64 ...", without the fields that equal `defaults`.
std::string write_fields(const Fields& fields, const Fields& defaults);

// The bytes of their values.
std::string pack_fields(const Fields& fields);

// Its text is `start` and the fields that are no sizes.
PickKey pick_key(std::string start, const Fields& fields);

// Sets an operation's fields from words such as "batch=64".
void read_fields(std::string_view operation, const Fields& fields,
                 std::span<const std::string> words);

}  // namespace kernpick::detail

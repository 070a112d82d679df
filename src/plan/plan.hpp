// A Plan is what one call enqueues, as data: kernel launches, CLBlast calls and their scratch.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "plan/basics.hpp"
#include "plan/device.hpp"
#include "plan/tensor.hpp"

namespace kernpick::detail {

struct Program;

// What plans are made for.
struct Target {
  Device device;
  Precision precision = Precision::float32;
  Index scratch_limit = 0;                       // in bytes
  std::vector<std::string> disabled_families{};  // sorted
  bool has_clblast = true;
  // Whether the device's compiler takes a small program. It is asked once for each.
  std::function<bool(const Program&)> builds = [](const Program&) { return true; };

  [[nodiscard]] bool allows(std::string_view family) const {
    return std::ranges::count(disabled_families, family) == 0;
  }
};

// An element of one of the call's tensors, or of scratch memory. A kernel receives it as two
// arguments: a pointer, null if the address is empty, and an offset of type long.
struct Address {
  static constexpr int nowhere = -1;
  static constexpr int scratch = -2;
  static constexpr int bad_index = -3;  // the queue's place for an index that is out of range

  int slot = nowhere;
  Index offset = 0;  // in elements
  DataType type = DataType::float32;
  bool is_in_misaligned_tensor = false;

  explicit operator bool() const { return slot != nowhere; }
  Address operator+(Index elements) const {
    return {slot, offset + elements, type, is_in_misaligned_tensor};
  }
  // To at most the device's alignment.
  [[nodiscard]] bool is_aligned(Index bytes = widest_load) const {
    return !is_in_misaligned_tensor && offset * bytes_of(type) % bytes == 0;
  }
};

// A value that changes from call to call and leaves the plan as it is, such as a learning rate or
// a seed. Its type says which of the two members it uses.
struct Number {
  float real = 0;
  std::int64_t integer = 0;
};

// A kernel's 32-bit argument that is worked out at each call, from the call's number in `slot`.
struct CallScalar {
  std::size_t slot;
  std::function<std::uint32_t(Number)> bits;
};

// The structs that kernels/ declares for both sides are included in this namespace.
namespace shared {

// A member of such a struct. Throws DoesNotFit rather than wrap round.
class Int {
 public:
  Int(Index value) : value_(int32(value)) {}
  operator Index() const { return value_; }

 private:
  std::int32_t value_;
};
using Uint = Int;
using uint = std::uint32_t;

}  // namespace shared

using Bytes = std::vector<std::byte>;
using Argument = std::variant<Address, CallScalar, Bytes>;

struct Define {
  Define(const char* macro, Index number) : name(macro), value(std::to_string(number)) {}
  Define(const char* macro, std::string text) : name(macro), value(std::move(text)) {}

  const char* name;
  std::string value;
};

// What kernels/lib/tensor.cl's Element, Result and Weight stand for. Those that are not float32
// must be the same type.
struct Storage {
  DataType element = DataType::float32;
  DataType result = element;
  DataType weight = result;
};

// A file of kernels/ and its compile-time parameters.
struct Program {
  explicit Program(std::string name, const std::vector<Define>& defines = {});

  // A program is for float32 unless it is told otherwise.
  [[nodiscard]] Program storing(const Storage& storage) const;
  [[nodiscard]] Program with(const std::vector<Define>& defines) const;

  auto operator<=>(const Program&) const = default;

  std::string file;
  std::string parameters;  // as lines of source
};

// Grids have one dimension, since drivers limit the others to 65535 groups. They have no offset,
// which NVIDIA's driver keeps in a signed 32-bit number.
struct Grid {
  static constexpr Index most_items = max_elements;

  Index groups = 1;
  Index group_size = 1;

  static Grid covering(Index items, Index group_size) {
    return {ceil_div(items, group_size), group_size};
  }
};

struct Launch {
  Program program;
  std::string kernel;
  Grid grid;
  std::vector<Argument> arguments;
  // If it is set, so many groups are enqueued at a time, and the kernel gets the index of the first
  // before its other arguments.
  Index piece = 0;

  [[nodiscard]] Index groups_at_once() const {
    return piece > 0 ? std::min(piece, grid.groups) : grid.groups;
  }
};

// c = a * b, or c += a * b, for `count` row-major matrices.
struct BlasProduct {
  struct Matrix {
    Address base;
    Index leading_dim = 0;
    Index stride = 0;
    bool transposed = false;
  };

  Index count = 1, m = 0, n = 0, k = 0;
  Matrix a, b, c;
  bool accumulate = false;
};

using Step = std::variant<Launch, BlasProduct>;

class Plan {
 public:
  // The terms that one work-item of a slow GPU adds up well within a watchdog's time.
  static constexpr Index terms_in_a_row = Index{1} << 17;

  Plan(const Target& target, Index scratch_limit) : target_(&target), limit_(scratch_limit) {}

  // Values are addresses, call scalars, or numbers and structs laid out as the kernel has them.
  // Throws DoesNotFit if the grid has more than Grid::most_items.
  template <class... Values>
  void launch(const Program& program, std::string kernel, Grid grid, const Values&... values) {
    add(Launch{program, std::move(kernel), grid, {argument(values)...}});
  }
  // The same for a grid of any size, in launches that are each short of a driver's watchdog. Each
  // group adds up `terms`. The kernel's first argument is the index of the launch's first group.
  template <class... Values>
  void launch_in_pieces(const Program& program, const std::string& kernel, Grid grid, Index terms,
                        const Values&... values) {
    int32(grid.groups - 1);
    add(Launch{
        program, kernel, grid, {argument(values)...}, groups_per_launch(grid.group_size, terms)});
  }
  // Calls `launch(first, end)` on stretches of [0, count) that are each short of a watchdog, for a
  // plain kernel whose work-items go through all of it alone, with so many terms at each index.
  template <class LaunchStretch>
  void in_stretches(Index count, Index terms, LaunchStretch launch) const {
    const Index stretch = device().is_cpu ? count : std::max<Index>(terms_in_a_row / terms, 1);
    for (Index first = 0; first < count; first += stretch)
      launch(int32(first), int32(std::min(first + stretch, count)));
  }
  void add(const BlasProduct& product) { steps_.emplace_back(product); }

  // Names a program that another batch may launch, so that no call has to compile.
  void require(const Program& program);

  // Scratch memory, aligned for any vector. Throws DoesNotFit past the limit.
  Address allocate(Index elements, DataType type = DataType::float32);
  // How many times `floats` one more allocation can hold.
  [[nodiscard]] Index room_for(Index floats) const {
    return (limit_ - in_use_) / alignment * alignment / (floats * float_bytes);
  }

  // Frees, at its end, the scratch that was allocated in its lifetime.
  class Scope {
   public:
    explicit Scope(Plan& plan) : plan_(plan), in_use_(plan.in_use_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { plan_.in_use_ = in_use_; }

   private:
    Plan& plan_;
    Index in_use_;
  };

  [[nodiscard]] const Target& target() const { return *target_; }
  [[nodiscard]] const Device& device() const { return target_->device; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const std::vector<Program>& programs() const { return programs_; }
  [[nodiscard]] Index scratch_bytes() const { return peak_; }
  [[nodiscard]] bool uses_blas() const {
    return std::ranges::any_of(
        steps_, [](const Step& step) { return std::holds_alternative<BlasProduct>(step); });
  }

 private:
  static constexpr Index alignment = 128;

  void add(Launch launch);
  [[nodiscard]] Index groups_per_launch(Index group_size, Index terms) const;

  template <class Value>
  static Argument argument(const Value& value) {
    if constexpr (std::is_same_v<Value, Address> || std::is_same_v<Value, CallScalar>) {
      return value;
    } else {
      static_assert(std::is_trivially_copyable_v<Value> && alignof(Value) == 4,
                    "kernels take 32-bit numbers and structs of them");
      const auto bytes = std::as_bytes(std::span{&value, 1});
      return Bytes(bytes.begin(), bytes.end());
    }
  }

  const Target* target_;
  std::vector<Step> steps_;
  std::vector<Program> programs_;
  Index limit_;
  Index in_use_ = 0;
  Index peak_ = 0;
};

}  // namespace kernpick::detail

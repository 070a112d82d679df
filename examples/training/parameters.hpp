#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include <kernpick/kernpick.hpp>

#include "training/safetensors.hpp"

namespace training {

// A model's parameters, their gradients and AdamW's state. Each kind lies in one buffer, so that a
// step of the optimiser takes a few launches.
class Parameters {
 public:
  enum class Kind {
    matrix,  // has the model's type, and decays
    bias,    // has the model's type
    norm,    // is float32
  };

  struct Parameter {
    std::string name;
    Kind kind;
    kernpick::Axes shape;
    float mean = 0, deviation = 0;  // of its first values
    bool is_saved_transposed = false;
    std::int64_t first = 0;     // among those of its kind
    bool has_gradient = false;  // whether the backward pass, so far, has written to it
  };

  Parameters(kernpick::Context context, kernpick::DataType type)
      : context_(std::move(context)), type_(type) {}

  Parameter& add(Parameter parameter);
  [[nodiscard]] std::int64_t count() const;

  // After the last `add`, and before all that follows.
  void allocate();
  void initialise(std::uint64_t seed);

  [[nodiscard]] kernpick::Memory value(const Parameter& parameter) const;
  [[nodiscard]] kernpick::Memory gradient(const Parameter& parameter) const;
  // The loss's gradient must be multiplied by it, which keeps float16 in range.
  [[nodiscard]] kernpick::Memory loss_scale() const { return scalar(scale); }

  // A normalisation adds to its parameters' gradients whenever it adds to its input's.
  void clear_norm_gradients();
  // Clips the gradients to a norm of 1, and takes a step unless one has overflowed. It never waits.
  void update(float learning_rate);

  [[nodiscard]] SavedTensors save() const;
  // Throws unless the file has every parameter. The optimiser's state is optional.
  void load(const SavedTensors& saved, bool with_state);

 private:
  struct Group {
    std::int64_t size = 0;
    kernpick::Buffer weights{}, mean{}, mean_square{}, rounded{}, gradients{};
  };
  enum Scalar { scale, overflow, clean_steps, steps_taken, norm, first_group_norm };

  [[nodiscard]] kernpick::DataType type_of(Kind kind) const {
    return kind == Kind::norm ? kernpick::DataType::float32 : type_;
  }
  [[nodiscard]] const Group& group(Kind kind) const { return groups_[static_cast<int>(kind)]; }
  [[nodiscard]] kernpick::Memory scalar(int index) const {
    return {scalars_, index * sizeof(float)};
  }
  void round_weights();

  kernpick::Context context_;
  kernpick::DataType type_;
  std::deque<Parameter> parameters_;
  std::array<Group, 3> groups_;
  kernpick::Buffer scalars_;
};

}  // namespace training

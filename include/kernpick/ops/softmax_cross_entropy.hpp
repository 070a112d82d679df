#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// loss = the mean over the batch and the pixels of -log(softmax(logits)[label]). With class weights
// it is a weighted mean. The gradient may be in place of the logits.
//   logits [batch][classes][pixels], labels [batch][pixels], class_weights [classes] of float,
//   loss one float
// A row whose label is `ignore_index` is left out of the mean, and its gradient is 0. Any other
// label outside [0, classes) makes the loss and its row's gradient NaN. The mean of no rows is NaN.
struct KERNPICK_API SoftmaxCrossEntropy {
  std::int64_t batch = 0;
  std::int64_t classes = 0;
  std::int64_t ignore_index = -100;
  DataType type = DataType::float32;       // the loss is float32 whatever it is
  bool loss_scaling = false;               // Backward takes `loss_scale`
  DataType labels_type = DataType::int32;  // or int64
  bool class_weights = false;
  float label_smoothing = 0;
  std::int64_t pixels = 1;

  struct ForwardArgs {
    Memory logits{};
    Memory labels{};
    Memory loss{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    Memory class_weights{};
  };

  // Needs no forward call before it.
  struct BackwardArgs {
    Memory logits{};
    Memory labels{};
    Memory grad_logits{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    float grad_loss = 1;
    Memory loss_scale{};  // one float on the device, which multiplies grad_loss
    Memory class_weights{};
    Memory loss{};  // comes from the same pass, unless it is null
  };

  [[nodiscard]] static std::int64_t output_size() { return 1; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t logits_bytes() const;
  [[nodiscard]] std::size_t labels_bytes() const;
  [[nodiscard]] std::size_t loss_bytes() const;

  bool operator==(const SoftmaxCrossEntropy&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const SoftmaxCrossEntropy& op);

}  // namespace kernpick

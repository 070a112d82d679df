#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/matmul.hpp>

namespace kernpick {

// output = dropout(softmax(scale * query * key' + mask)) * value, for each head of each sample. A
// query that sees no key gives 0. Never in place, but strided tensors may interleave, as the parts
// of one packed tensor do.
//   query, output  [batch][heads][queries][depth]
//   key, value     [batch][key_heads][keys][depth]
//   mask           [batch][heads][queries][keys]; a stride of 0 shares it among samples or heads
//   lengths        [batch] of std::int32_t
//   log_sum_exp    [batch][heads][queries] of float
struct KERNPICK_API Attention {
  std::int64_t batch = 0;
  std::int64_t heads = 1;
  std::int64_t queries = 0;
  std::int64_t keys = 0;
  std::int64_t depth = 0;                   // at most 256
  std::optional<std::int64_t> key_heads{};  // fewer than the heads, if neighbouring ones share them
  bool causal = false;                      // query i sees the keys up to i + the call's `position`
  bool lengths = false;  // each sample has as many keys as the call's `lengths` say
  bool mask = false;
  std::optional<float> scale{};   // else 1 / sqrt(depth)
  float dropout = 0;              // the probability
  MatrixStrides query_strides{};  // each tensor's gradient is laid out as the tensor is
  MatrixStrides key_strides{};
  MatrixStrides value_strides{};
  MatrixStrides output_strides{};
  MatrixStrides mask_strides{};  // here the row's may be 0 too
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory query{};
    Memory key{};
    Memory value{};
    Memory output{};
    Memory log_sum_exp{};  // for Backward; may be null, and is never added to
    Memory mask{};
    Memory lengths{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> queries{};  // for a shorter sequence: at most the descriptor's
    std::optional<std::int64_t> keys{};
    std::int64_t position = 0;  // of the first query, among the keys
    std::uint64_t seed = 0;     // for dropout: new at each step, and the same for Backward
    bool training = true;       // else there is no dropout
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory query{};
    Memory key{};
    Memory value{};
    Memory output{};
    Memory log_sum_exp{};
    Memory grad_query{};
    Memory grad_key{};
    Memory grad_value{};
    Memory mask{};
    Memory lengths{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> queries{};
    std::optional<std::int64_t> keys{};
    std::int64_t position = 0;
    std::uint64_t seed = 0;
    bool training = true;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t query_bytes() const;
  [[nodiscard]] std::size_t key_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;
  [[nodiscard]] std::size_t log_sum_exp_bytes() const;

  bool operator==(const Attention&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Attention& op);

}  // namespace kernpick

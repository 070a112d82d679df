#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "training/graph.hpp"

namespace gpt {

// A file of tokens, cut into sequences. Its last tenth is kept for validation.
class Text {
 public:
  // A token is a byte; or, for a larger vocabulary, a little-endian number of two.
  Text(const std::filesystem::path& file, std::int64_t vocabulary, std::int64_t sequences,
       std::int64_t length);

  [[nodiscard]] std::int64_t size() const { return std::ssize(tokens_); }
  [[nodiscard]] bool is_of_bytes() const { return is_of_bytes_; }

  // It depends on nothing but the seed and the step, so a run that is resumed repeats.
  [[nodiscard]] training::Graph::Batch training_batch(std::uint32_t seed, std::int64_t step) const;
  // Together these predict each token of the last tenth once.
  [[nodiscard]] std::int64_t validation_batches() const;
  [[nodiscard]] training::Graph::Batch validation_batch(std::int64_t index) const;

 private:
  void append_sequence(training::Graph::Batch& batch, std::int64_t first) const;
  [[nodiscard]] std::int64_t training_size() const { return size() - size() / 10; }

  std::vector<std::uint16_t> tokens_;
  std::int64_t sequences_, length_;
  bool is_of_bytes_;
};

}  // namespace gpt

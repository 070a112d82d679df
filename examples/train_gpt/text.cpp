#include "train_gpt/text.hpp"

#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

namespace gpt {

using Batch = training::Graph::Batch;

Text::Text(const std::filesystem::path& file, std::int64_t vocabulary, std::int64_t sequences,
           std::int64_t length)
    : sequences_(sequences), length_(length), is_of_bytes_(vocabulary <= 256) {
  const auto require = [&](bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error{fmt::format("{}: {}", file.string(), otherwise)};
  };
  const std::uintmax_t file_size = std::filesystem::file_size(file);
  require(file_size >> 32 == 0, "it is larger than 4 GiB");
  std::vector<unsigned char> bytes(file_size);
  require(std::ifstream{file, std::ios::binary}
              .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))
              .good(),
          "it cannot be read");
  require(is_of_bytes_ || bytes.size() % 2 == 0,
          "it has an odd size, and token ids of two bytes are needed");
  for (std::size_t at = 0; at < bytes.size(); at += is_of_bytes_ ? 1 : 2) {
    tokens_.push_back(is_of_bytes_ ? bytes[at] : bytes[at] | bytes[at + 1] << 8);
    if (tokens_.back() >= vocabulary)
      require(false, fmt::format("it has the token id {}, and the vocabulary is {}", tokens_.back(),
                                 vocabulary));
  }
  require(training_size() > length && size() >= 10,
          fmt::format("its {} tokens are too few for sequences of {}", size(), length));
}

void Text::append_sequence(Batch& batch, std::int64_t first) const {
  for (std::int64_t at = first; at < first + length_; ++at) {
    batch.tokens.push_back(at < size() ? tokens_[at] : 0);
    batch.targets.push_back(at + 1 < size() ? tokens_[at + 1] : -1);
  }
}

// Multiples of the golden ratio spread the sequences evenly over the text.
Batch Text::training_batch(std::uint32_t seed, std::int64_t step) const {
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  Batch batch;
  for (std::int64_t index = step * sequences_; index < (step + 1) * sequences_; ++index) {
    const std::uint64_t fraction = ((std::uint64_t{seed} << 32) + index) * golden_ratio >> 32;
    append_sequence(batch, static_cast<std::int64_t>(fraction * (training_size() - length_) >> 32));
  }
  return batch;
}

std::int64_t Text::validation_batches() const {
  return (size() / 10 - 1) / (sequences_ * length_) + 1;
}

Batch Text::validation_batch(std::int64_t index) const {
  Batch batch;
  for (std::int64_t sequence = index * sequences_; sequence < (index + 1) * sequences_; ++sequence)
    append_sequence(batch, training_size() - 1 + sequence * length_);
  return batch;
}

}  // namespace gpt

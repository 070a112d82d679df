// Labelled greyscale images, from a folder that is laid out like MNIST's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include <kernpick/size2d.hpp>

#include "training/batch.hpp"

namespace training {

struct ImageSet final : Examples {
  std::filesystem::path images_file{};
  std::filesystem::path labels_file{};
  kernpick::Size2d image{};
  std::vector<std::uint8_t> pixels{};
  std::vector<std::uint8_t> labels{};
  float mean = 0;  // of the training set's pixels
  float deviation = 1;

  [[nodiscard]] std::int64_t size() const override { return std::ssize(labels); }

  // These images, standardised.
  [[nodiscard]] Batch batch(std::span<const std::size_t> indices) const override;

  // Throws, naming the first label that a network with this many outputs cannot give.
  void check_labels(std::int64_t classes) const;
};

struct Dataset {
  ImageSet train{};
  ImageSet test{};
};

// Reads train-images-idx3-ubyte, train-labels-idx1-ubyte and their t10k- counterparts. A name may
// have ".idx" for "-idx", and may end in ".gz".
[[nodiscard]] Dataset read_dataset(const std::filesystem::path& folder);

}  // namespace training

#pragma once

#include <gtest/gtest.h>
#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

namespace training {

inline std::string idx_bytes(const std::vector<std::uint32_t>& sizes, const std::string& elements) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes + elements;
}

// A temporary folder with a data set that is easy to learn: noisy 8x6 images in which the label,
// from 0 to 3, says which two rows are bright.
class IdxFolder {
 public:
  static constexpr std::uint32_t train_images = 203;
  static constexpr std::uint32_t test_images = 50;

  IdxFolder() {
    std::filesystem::create_directory(path_);
    write_stripes("train", train_images);
    write_stripes("t10k", test_images);
  }
  IdxFolder(const IdxFolder&) = delete;
  IdxFolder& operator=(const IdxFolder&) = delete;
  ~IdxFolder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Compresses if the name ends in .gz.
  std::filesystem::path write(const std::string& name, const std::string& bytes) {
    std::filesystem::path file = path_ / name;
    gzFile out = gzopen(file.c_str(), name.ends_with(".gz") ? "wb" : "wbT");
    gzwrite(out, bytes.data(), bytes.size());
    EXPECT_EQ(gzclose(out), Z_OK);
    return file;
  }

 private:
  void write_stripes(const std::string& prefix, std::uint32_t count) {
    std::mt19937 noise{count};
    std::string pixels;
    std::string labels;
    for (std::uint32_t image = 0; image < count; ++image) {
      const int label = image % 4;
      labels += static_cast<char>(label);
      for (int pixel = 0; pixel < 8 * 6; ++pixel) {
        pixels += static_cast<char>(noise() % 128 + (pixel / 12 == label ? 100 : 0));
      }
    }
    write(prefix + "-images-idx3-ubyte.gz", idx_bytes({count, 8, 6}, pixels));
    write(prefix + "-labels-idx1-ubyte", idx_bytes({count}, labels));
  }

  std::filesystem::path path_ = std::filesystem::path{testing::TempDir()} /
                                ("kernpick-idx-" + std::to_string(std::random_device{}()));
};

}  // namespace training

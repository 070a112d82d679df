#include "training/dataset.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "fails_with.hpp"
#include "idx_folder.hpp"
#include "training/idx.hpp"

namespace training {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

auto reading(const fs::path& file, std::size_t rank) {
  return [file, rank] { return read_idx(file, rank); };
}

auto reading(const IdxFolder& folder) {
  return [&folder] { return read_dataset(folder.path()); };
}

TEST(Idx, ReadsPlainAndGzippedFilesAlike) {
  IdxFolder folder;
  for (const char* name : {"plain", "packed.gz"}) {
    const IdxArray array = read_idx(folder.write(name, idx_bytes({1, 2, 2}, "\1\2\3\xff")), 3);
    EXPECT_THAT(array.sizes, ElementsAre(1, 2, 2));
    EXPECT_THAT(array.elements, ElementsAre(1, 2, 3, 255));
  }
}

TEST(Idx, ReadsMegabytes) {
  IdxFolder folder;
  const std::string elements = std::string(2'500'000, 'a') + 'z';
  const IdxArray array = read_idx(folder.write("long.gz", idx_bytes({2'500'001}, elements)), 1);
  EXPECT_TRUE(std::string(array.elements.begin(), array.elements.end()) == elements);
}

TEST(Idx, NamesTheByteWhereAFileIsCutOff) {
  IdxFolder folder;
  const std::string whole = idx_bytes({5}, "abcde");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(reading(folder.write("short", whole.substr(0, size)), 1),
                FailsWith("short, byte " + std::to_string(size) + ": the file is cut off"));
  }
}

TEST(Idx, RefusesAGzippedFileThatIsCutOffAnywhere) {
  IdxFolder folder;
  const fs::path file = folder.write("short.gz", idx_bytes({5}, "abcde"));
  for (std::size_t size = fs::file_size(file); size-- > 0;) {
    fs::resize_file(file, size);
    EXPECT_THAT(reading(file, 1), FailsWith("short.gz", "cut off")) << size << " bytes";
  }
}

TEST(Idx, RefusesAWrongChecksum) {
  IdxFolder folder;
  const fs::path file = folder.write("damaged.gz", idx_bytes({5}, "abcde"));
  std::fstream{file, std::ios::in | std::ios::out}.seekp(-8, std::ios::end) << "oops";
  EXPECT_THAT(reading(file, 1), FailsWith("damaged.gz", "incorrect data check"));
}

TEST(Idx, NamesTheByteOfAWrongHeader) {
  IdxFolder folder;
  const auto file = [&folder](const std::string& bytes) { return folder.write("file", bytes); };
  EXPECT_THAT(reading(file("<html>"), 1), FailsWith("file, byte 0:", "expected 0x00000801"));
  EXPECT_THAT(reading(file(idx_bytes({1}, "a")), 3), FailsWith("byte 0:", "3-dimensional"));
  EXPECT_THAT(reading(file(idx_bytes({2, 0, 2}, "")), 3), FailsWith("byte 8:", "size of 0"));
  EXPECT_THAT(reading(file(idx_bytes({~0U, ~0U, ~0U}, "")), 3), FailsWith("byte 8:", "4 GiB"));
  EXPECT_THAT(reading(file(idx_bytes({~0U}, "abc")), 1), FailsWith("byte 11:", "cut off"));
  EXPECT_THAT(reading(file(idx_bytes({2}, "abc")), 1), FailsWith("byte 10:", "more data"));
  EXPECT_THAT(reading(folder.path() / "absent", 1), FailsWith("absent", "No such file"));
}

TEST(Dataset, AcceptsADotInTheNames) {
  const IdxFolder folder;
  const Dataset dashed = read_dataset(folder.path());
  fs::rename(dashed.train.images_file, folder.path() / "train-images.idx3-ubyte.gz");
  fs::rename(dashed.train.labels_file, folder.path() / "train-labels.idx1-ubyte");
  const Dataset dotted = read_dataset(folder.path());
  EXPECT_EQ(dotted.train.size(), IdxFolder::train_images);
  EXPECT_EQ(dotted.train.pixels, dashed.train.pixels);
  EXPECT_EQ(dotted.train.labels, dashed.train.labels);
}

TEST(Dataset, StandardisesBothSetsByTheTrainingImages) {
  IdxFolder folder;
  folder.write("train-images-idx3-ubyte.gz", idx_bytes({2, 1, 2}, {2, 6, 6, 2}));
  folder.write("train-labels-idx1-ubyte", idx_bytes({2}, {7, 9}));
  folder.write("t10k-images-idx3-ubyte.gz", idx_bytes({1, 1, 2}, {4, 10}));
  folder.write("t10k-labels-idx1-ubyte", idx_bytes({1}, {3}));
  const Dataset data = read_dataset(folder.path());

  const Batch reversed = data.train.batch(std::vector<std::size_t>{1, 0});
  EXPECT_THAT(reversed.inputs, ElementsAre(1, -1, -1, 1));
  EXPECT_THAT(reversed.labels, ElementsAre(9, 7));
  EXPECT_THAT(data.test.batch(std::vector<std::size_t>{0}).inputs, ElementsAre(0, 3));
}

TEST(Dataset, NamesWhatIsMissing) {
  const IdxFolder folder;
  fs::remove(folder.path() / "t10k-labels-idx1-ubyte");
  EXPECT_THAT(reading(folder), FailsWith(folder.path().string(), "t10k-labels-idx1-ubyte"));
  EXPECT_THAT([&] { return read_dataset(folder.path() / "absent"); },
              FailsWith("absent is not a folder"));
}

TEST(Dataset, NamesFilesThatDoNotMatch) {
  IdxFolder folder;
  folder.write("t10k-labels-idx1-ubyte", idx_bytes({1}, "a"));
  EXPECT_THAT(reading(folder), FailsWith("t10k-images-idx3-ubyte.gz has 50 images",
                                         "t10k-labels-idx1-ubyte has 1 labels"));
  folder.write("t10k-images-idx3-ubyte.gz", idx_bytes({1, 1, 2}, "ab"));
  EXPECT_THAT(reading(folder), FailsWith("t10k-images-idx3-ubyte.gz has images of 1x2",
                                         "train-images-idx3-ubyte.gz has images of 8x6"));
}

TEST(Dataset, NamesALabelPastTheOutputs) {
  const IdxFolder folder;
  const ImageSet images = read_dataset(folder.path()).train;
  EXPECT_NO_THROW(images.check_labels(4));
  EXPECT_THAT([&] { images.check_labels(2); },
              FailsWith("train-labels-idx1-ubyte: image 3 has label 2", "end it in 4n"));
}

}  // namespace
}  // namespace training

#include "training/safetensors.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <stdexcept>

#include <kernpick/data_type.hpp>

namespace training {
namespace {

namespace kp = kernpick;
using nlohmann::json;

const std::map<std::string, kp::DataType> types{{"F32", kp::DataType::float32},
                                                {"F16", kp::DataType::float16},
                                                {"BF16", kp::DataType::bfloat16}};

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

// Both this and the format are little-endian.
using Length = std::uint64_t;

std::vector<std::byte> bytes_at(std::ifstream& in, Length size, Length begin, Length end) {
  require(begin <= end && end <= size, "it is cut short, or is no safetensors file");
  std::vector<std::byte> bytes(end - begin);
  in.seekg(static_cast<std::streamoff>(begin));
  require(in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good(),
          "it cannot be read");
  return bytes;
}

SavedTensors read(const std::filesystem::path& file) {
  constexpr Length longest_header = 100'000'000;
  const Length size = std::filesystem::file_size(file);
  std::ifstream in{file, std::ios::binary};
  Length header_bytes = 0;
  in.read(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes);
  require(in && header_bytes <= longest_header, "it is no safetensors file");
  const Length start = sizeof header_bytes + header_bytes;
  const json header = json::parse(bytes_at(in, size, sizeof header_bytes, start));

  SavedTensors saved{.metadata = header.value("__metadata__", SavedTensors{}.metadata)};
  Length taken = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__" || !types.contains(entry.at("dtype"))) continue;
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<Length, Length>>();
    require(end <= size - start && (taken += end - begin) <= size,
            "it is cut short, or its tensors overlap");
    SavedTensor& tensor = saved.tensors[name] = {
        entry.at("shape"),
        kp::decode(bytes_at(in, size, start + begin, start + end), types.at(entry.at("dtype")))};
    double count = 1;
    for (const std::int64_t each : tensor.shape) count *= static_cast<double>(each);
    require(count == static_cast<double>(tensor.values.size()),
            "a tensor's shape does not match its bytes");
  }
  return saved;
}

}  // namespace

SavedTensors read_safetensors(const std::filesystem::path& file) try {
  return read(file);
} catch (const std::exception& error) {
  throw std::runtime_error{fmt::format("{}: {}", file.string(), error.what())};
}

void write_safetensors(const std::filesystem::path& file, const SavedTensors& saved) {
  json header{{"__metadata__", saved.metadata}};
  Length end = 0;
  for (const auto& [name, tensor] : saved.tensors) {
    const Length begin = std::exchange(end, end + tensor.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(Length), ' ');  // so that the tensors are aligned
  const Length header_bytes = text.size();

  std::filesystem::path draft = file;
  draft += ".part";
  std::ofstream out{draft, std::ios::binary};
  out.write(reinterpret_cast<const char*>(&header_bytes), sizeof header_bytes) << text;
  for (const auto& [name, tensor] : saved.tensors)
    out.write(reinterpret_cast<const char*>(tensor.values.data()),
              std::ssize(std::as_bytes(std::span{tensor.values})));
  out.close();
  if (out) return std::filesystem::rename(draft, file);
  std::error_code absent;
  std::filesystem::remove(draft, absent);
  throw std::runtime_error{fmt::format("{} cannot be written", file.string())};
}

}  // namespace training

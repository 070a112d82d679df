#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kernpick/memory.hpp>

namespace kernpick {

using Seconds = std::chrono::duration<double>;

enum class Precision {
  float32,
  tf32,  // allows matrix units that round operands to 10 bits of mantissa
};

enum class Search {
  none,      // the stored pick, else the best guess: for runs that must repeat bit for bit
  standard,  // a short list of each family's most promising parameters
  thorough,  // each family's whole parameter space
};

// A search is about to try candidate `index` (from 0) of `count`. When it ends, index == count
// and `candidate` is the pick.
struct Progress {
  std::string problem{};
  std::string candidate{};
  std::size_t index = 0;
  std::size_t count = 0;
};

// A field that is set wins over the environment variable named beside it.
struct Options {
  // KERNPICK_DEVICE: an index into devices(), "gpu", "cpu", or part of a device's name.
  std::optional<std::string> device{};
  // KERNPICK_CACHE: a folder, or "off". The default is kernpick/ under XDG_CACHE_HOME. On
  // Windows it is under LOCALAPPDATA, and the text is UTF-8.
  std::optional<std::string> cache{};
  // KERNPICK_LOG=1: print each search's report to standard error.
  std::optional<bool> log{};
  Precision precision = Precision::float32;
  // The first right candidate within this of an empty kernel ends a search. nullopt: none does.
  std::optional<Seconds> zero_time = std::chrono::microseconds{5};
  Search search = Search::standard;
  // For all searches of the context together. Past it, the best candidate so far is used.
  std::optional<Seconds> budget{};
  // Bytes that all layers share. The default is an eighth of the device's memory, at most 1 GiB.
  std::optional<std::size_t> scratch_limit{};
  // KERNPICK_DISABLE, separated by commas: families of kernels that are never used.
  std::optional<std::vector<std::string>> disabled_families{};
  std::function<void(const Progress&)> on_progress{};
  // Bytes on disk. Past it, the entries that were used longest ago are deleted.
  std::uintmax_t cache_limit = std::uintmax_t{256} << 20;
  Allocator allocator{};
  // KERNPICK_BACKGROUND=1: a first call takes a provisional pick, and the search goes on in short
  // turns between later calls. Picks, and so the results' last bits, then change during a run.
  std::optional<bool> background{};
  // Otherwise, once a layer has been searched at two sizes, sizes near those share their picks.
  bool search_every_size = false;
  // Programs that are compiled at once, ahead of need. The default is at most 12, and 0 on a CPU.
  std::optional<std::size_t> build_jobs{};
  // KERNPICK_HELPER: the path of kernpick-helper, which compiles them; or "off", to use threads.
  // Windows always uses threads.
  std::optional<std::string> helper{};
};

}  // namespace kernpick

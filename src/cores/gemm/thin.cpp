// The families of products that read their operands straight from memory.
#include <algorithm>
#include <bit>

#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

bool runs_along(const Axis& axis) { return axis.inner().stride == 1; }

Index tiles_of(const Product& product, Index tile_m, Index tile_n) {
  return product.count * ceil_div(product.m(), tile_m) * ceil_div(product.n(), tile_n);
}

// A loop that covers the product, or its transpose if `flipped`.
MainLoop make_loop(const std::string& name, bool flipped, bool standard,
                   const std::function<TileGrid(const Product&, const Device&)>& grid_of) {
  return {name + (flipped ? "t" : ""), standard, [=](Plan& plan, const Product& given) {
            Product product = flipped ? given.transposed() : given;
            product.a_row_sums = {};
            launch_product(plan, product, grid_of(product, plan.device()));
            sum_rows_of_a(plan, given);
          }};
}

struct GpuTile {
  Index m, n;
  Index lanes;
  bool lanes_adjacent;
  Index run = 1;  // of depths, that a lane loads at once
};

MainLoop gpu_loop(const GpuTile& tile, bool flipped, bool standard, Index threads) {
  const Index tiles_per_group = threads / std::clamp<Index>(tile.lanes, 1, threads);
  const Index lanes = threads / tiles_per_group;
  const Program program{"gemm/thin.cl",
                        {{"ITEM_M", tile.m},
                         {"ITEM_N", tile.n},
                         {"LANES_ADJACENT", tile.lanes_adjacent},
                         {"RUN", tile.run},
                         {"THREADS", threads}}};
  return make_loop(
      fmt::format("{}x{}-{}{}", tile.m, tile.n, lanes, tile.lanes_adjacent ? "a" : ""), flipped,
      standard, [=](const Product& product, const Device& device) {
        const Index items = tiles_of(product, tile.m, tile.n) * lanes;
        // A split costs a second launch, so it must save long loops.
        const Index splits =
            std::min(device.cores * 768 / items, product.k() / (64 * lanes * tile.run));
        return TileGrid{
            program, threads,        tile.m, tile.n, tile.run, splits, least_splits(product, lanes),
            false,   tiles_per_group};
      });
}

// One tile, which is one program, with several numbers of lanes.
void add_gpu_loops(MainLoops& loops, GpuTile tile, const Product& product, const Device& device,
                   bool flipped, bool standard) {
  const Index threads = std::min<Index>(128, small_group(device));
  if (tile.m * tile.n * (threads + 1) * float_bytes > device.local_memory_bytes) return;
  const auto most = static_cast<Index>(
      std::bit_ceil(static_cast<std::uint64_t>(ceil_div(product.k(), tile.run))));
  for (const Index lanes : {tile.lanes, tile.lanes / 2, tile.lanes / 4, tile.lanes * 4}) {
    tile.lanes = std::min(lanes, most);
    const MainLoop found = gpu_loop(tile, flipped, standard, threads);
    if (std::ranges::count(loops.list, found.name, &MainLoop::name) == 0)
      loops.list.push_back(found);
  }
}

void add_cpu_loop(MainLoops& loops, const Product& given, const Device& device, bool flipped) {
  const Product tuned = flipped ? given.transposed() : given;
  const bool along_depth = runs_along(tuned.a.columns) && runs_along(tuned.b.rows);
  if (along_depth ? flipped != (given.n() > given.m()) : !runs_along(tuned.a.rows)) return;

  const Index length = along_depth ? tuned.k() : tuned.m();
  const Index width = length >= 16 && device.vector_width >= 16 ? 16 : length >= 8 ? 8 : 4;
  const Index rows = along_depth ? 1 : width;
  const Index vectors = ceil_div(tuned.m(), rows);
  const Index item_n = equal_piece(tuned.n(), along_depth ? 3 : vectors == 1 ? 8 : 5);
  const Index item_m = equal_piece(vectors, std::clamp<Index>(10 / item_n, 1, along_depth ? 4 : 8));
  const Program program{
      "gemm/cpu_thin.cl",
      {{"WIDTH", width}, {"ALONG_DEPTH", along_depth}, {"ITEM_M", item_m}, {"ITEM_N", item_n}}};
  loops.list.push_back(
      make_loop(fmt::format("cpu-{}x{}", item_m * rows, item_n), flipped, true,
                [=](const Product& product, const Device& each) {
                  // Every tile of a split reads the same stretch of the operands, which should stay
                  // in a cache.
                  const Index tiles = tiles_of(product, item_m * rows, item_n);
                  const Index splits = tiles > 256 * product.count ? 1 : product.k() / 1024;
                  const Index groups = std::clamp<Index>(
                      volume({product.count, product.m(), product.n(), product.k()}) / 50000, 1,
                      8 * each.cores);
                  return TileGrid{program,
                                  1,
                                  item_m * rows,
                                  item_n,
                                  width,
                                  splits,
                                  least_splits(product, along_depth ? width : 1),
                                  false,
                                  ceil_div(tiles * std::max<Index>(splits, 1), groups)};
                }));
}

// `add_for_gpu` is given the product in each orientation.
template <class Add>
MainLoops thin_loops(const Product& product, const Device& device, Add add_for_gpu) {
  for (const View& view : {product.a, product.b, product.c}) {
    if (!view.rows.is_plain() || !view.columns.is_plain())
      return {.declined = "takes matrices with one stride each way"};
  }
  MainLoops loops{.declined = "the operands do not run the way that it reads them"};
  for (const bool flipped : {false, true}) {
    if (device.is_cpu) {
      add_cpu_loop(loops, product, device, flipped);
    } else {
      add_for_gpu(loops, flipped ? product.transposed() : product, flipped);
    }
  }
  return loops;
}

// Of a square of sums that the registers hold beside several depths of both operands. A result is
// cut into equal tiles within it, so that none is mostly padding.
Index largest_side(const Device& device) {
  return device.registers == RegisterBudget::large    ? 6
         : device.registers == RegisterBudget::medium ? 5
                                                      : 4;
}

constexpr Index most_vectors = 4;

bool is_gemv(const Product& product) { return std::min(product.m(), product.n()) <= most_vectors; }

}  // namespace

MainLoops gemv_loops(const Product& given, const Target& target) {
  if (!is_gemv(given)) return {.declined = "takes a matrix and at most four vectors"};
  return thin_loops(
      given, target.device, [&](MainLoops& loops, const Product& product, bool flipped) {
        if (flipped != (given.n() > given.m())) return;
        const bool along_depth = runs_along(product.a.columns) && product.k() >= 16;
        for (const Index rows :
             along_depth ? std::array<Index, 3>{2, 1, 4} : std::array<Index, 3>{4, 1, 2}) {
          add_gpu_loops(loops, {rows, product.n(), along_depth ? 32 : 4, along_depth}, product,
                        target.device, flipped, loops.list.empty());
        }
      });
}

MainLoops dots_loops(const Product& given, const Target& target) {
  const Device& device = target.device;
  const Index vectors = std::min(given.m(), given.n());
  const Index run = widest_load / bytes_of(given.type());
  if (device.is_cpu || vectors > 16 || !given.a.has_vectors(run) ||
      !given.b.transposed().has_vectors(run) || (given.k() < 32 * run && !is_gemv(given)))
    return {
        .declined =
            "takes on a GPU at most 4 vectors or 16 long ones, with both operands along the depth"};
  return thin_loops(given, device, [&](MainLoops& loops, const Product& product, bool flipped) {
    if (flipped != (given.n() > given.m())) return;
    const Index rows = device.registers == RegisterBudget::large ? 4 : 2;
    const auto columns = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(vectors)));
    add_gpu_loops(loops, {rows, std::min(columns, 2 * rows), 128, true, run}, product, device,
                  flipped, true);
  });
}

MainLoops tiny_loops(const Product& given, const Target& target) {
  if (is_gemv(given) || given.m() * given.n() > 1024)
    return {.declined = "takes results of at most 1024 elements, and no vectors"};
  const Device& device = target.device;
  return thin_loops(given, device, [&](MainLoops& loops, const Product& product, bool flipped) {
    const bool a_along_depth = runs_along(product.a.columns),
               b_along_depth = runs_along(product.b.rows);
    const Index guess = largest_side(device);
    for (const Index side : {guess, guess - 1, guess + 1}) {
      // Lanes along the depth, or else neighbouring tiles down a's columns.
      if (!flipped) {
        add_gpu_loops(loops,
                      {equal_piece(product.m(), side), equal_piece(product.n(), side), 32, true},
                      product, device, flipped, side == guess && (a_along_depth || b_along_depth));
      }
      if (!(a_along_depth && b_along_depth) && runs_along(product.a.rows)) {
        const Index lanes = std::max<Index>(128 / ceil_div(product.m(), 2), 1) / 2;
        add_gpu_loops(loops, {2, equal_piece(product.n(), 2 * side), lanes, false}, product, device,
                      flipped, side == guess);
      }
    }
  });
}

}  // namespace kernpick::detail

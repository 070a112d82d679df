#include "cores/gemm/cpu.hpp"

#include <algorithm>

#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

constexpr Index largest_block = 32768;  // floats; gemm/cpu.cl keeps a block on its stack
constexpr Index longest_side = 1024;
constexpr Index most_rows = 576;
constexpr Index usual_block_m = 288;
constexpr Index usual_block_k = 256;

struct Blocking {
  Index item_m, vectors;  // the register tile: rows, and native vectors in each
  Index width;
  Index block_m;
  Index block_k;
  bool transposed;         // vectors run down the columns of c
  bool in_pairs = false;   // of bfloat16
  bool is_packed = false;  // both operands are packed in scratch first

  [[nodiscard]] Index item_n() const { return vectors * width; }
};

Index width_of(const Device& device) {
  return device.vector_width >= 16 ? 16 : device.vector_width >= 8 ? 8 : 4;
}
// Of a register tile's rows. AVX-512 has 32 registers, the others 16.
Index scale_of(const Device& device) { return width_of(device) == 16 ? 2 : 1; }

// Equal pieces of at most about `most`.
Index piece(Index size, Index most, Index multiple) {
  return round_up(equal_piece(size, std::max(most / multiple, Index{1}) * multiple), multiple);
}

TileGrid grid_for(const Product& product, const Device& device, const Blocking& blocking) {
  const Index m = product.m();
  const Index n = product.n();
  const Index cores = device.cores;
  const Index block_m = piece(m, blocking.block_m, blocking.item_m);
  const Index rows_of_blocks = product.count * ceil_div(m, block_m);
  // Narrower blocks cost little, so they share out the work before the sum is split.
  const Index enough = 8 * cores;
  const Index widest = std::min(longest_side, largest_block / round_up(block_m, 8));
  const Index narrow =
      std::max(ceil_div(n, ceil_div(enough, rows_of_blocks)), 4 * blocking.item_n());
  const Index block_n = piece(n, std::min(widest, narrow), blocking.item_n());
  const Index blocks = rows_of_blocks * ceil_div(n, block_n);
  const Index splits =
      blocks >= enough ? 1 : std::min(round_up(enough / blocks, cores), product.k() / 1024);
  const Program program{blocking.is_packed ? "gemm/cpu_packed.cl" : "gemm/cpu.cl",
                        {{"WIDTH", blocking.width},
                         {"ITEM_M", blocking.item_m},
                         {"VECTORS", blocking.vectors},
                         {"BLOCK_K", blocking.block_k},
                         {"IN_PAIRS", blocking.in_pairs},
                         {"STAND_IN", device.has_stand_ins},
                         {"LARGEST_BLOCK", largest_block},
                         {"LONGEST_SIDE", longest_side},
                         {"MOST_ROWS", most_rows}}};
  return {.program = program,
          .group_size = 1,
          .tile_m = block_m,
          .tile_n = block_n,
          .tile_k = blocking.is_packed ? blocking.block_k : 8,
          .splits = splits,
          .least_splits = least_splits(product, blocking.block_k),
          .sums_rows_of_a = false};
}

// The floats of one matrix of lines by depth, in panels of so many lines.
Index packed_size(const View& view, Index panel, Index block_k) {
  return volume({round_up(view.rows.size(), panel), round_up(view.columns.size(), block_k)});
}

// Of the view that it returns, only the sizes and the stride have a meaning.
View pack(Plan& plan, const View& source, Index count, Index panel, Index block_k) {
  const Index band = ceil_div(512, panel), bands = ceil_div(source.rows.size(), band * panel);
  const Index slices = ceil_div(source.columns.size(), block_k),
              floats = packed_size(source, panel, block_k);
  const Address copy = plan.allocate(volume({count, floats}));
  const Program program{"gemm/cpu_panels.cl",
                        {{"PANEL", panel}, {"BLOCK_K", block_k}, {"BAND", band}}};
  plan.launch(program.storing({source.base.type}), "pack", {count * slices * bands, 1},
              source.packed(), divisor(bands), divisor(slices), source.base, copy);
  return {copy, {Level{source.rows.size(), 1}}, {Level{source.columns.size(), 1}}, floats};
}

// Where the copies do not fit in scratch, it halves the larger one.
void multiply_packed(Plan& plan, Product product, const Blocking& blocking) {
  const Index item_m = blocking.item_m, item_n = blocking.item_n();
  const Index of_a = packed_size(product.a, item_m, blocking.block_k),
              of_b = packed_size(product.b.transposed(), item_n, blocking.block_k);
  // This leaves a quarter as much again for partial sums.
  if (plan.room_for(volume({product.count, of_a + of_b}) / 4 * 5) == 0) {
    const std::vector<Product> pieces =
        halves(product, of_a >= of_b, of_a >= of_b ? item_m : item_n);
    for (const Product& piece : pieces) multiply_packed(plan, piece, blocking);
    if (!pieces.empty()) return;
  }
  const Plan::Scope scope{plan};
  product.a = pack(plan, product.a, product.count, item_m, blocking.block_k);
  product.b =
      pack(plan, product.b.transposed(), product.count, item_n, blocking.block_k).transposed();
  launch_product(plan, product, grid_for(product, plan.device(), blocking));
}

void multiply(Plan& plan, const Product& given, const Blocking& blocking) {
  Product product = blocking.transposed ? given.transposed() : given;
  product.a_row_sums = {};
  if (blocking.is_packed) {
    multiply_packed(plan, product, blocking);
  } else {
    launch_product(plan, product, grid_for(product, plan.device(), blocking));
  }
  sum_rows_of_a(plan, given);
}

// In units of one multiply-add of a vector: the padded product, packing b, and storing c.
double cost(const Product& given, const Blocking& blocking) {
  const Product product = blocking.transposed ? given.transposed() : given;
  const auto per_vector = [&](const View& view) {
    if (view.columns.inner().stride == 1 && view.columns.inner().size >= 32) return 4;
    return view.rows.inner().stride == 1 && view.rows.inner().size >= 32 ? 8 : 16;
  };
  const Index rows = round_up(product.m(), blocking.item_m);
  const Index per_column =
      product.k() * (rows + ceil_div(rows, blocking.block_m) * per_vector(product.b)) +
      rows * per_vector(product.c);
  return static_cast<double>(per_column) *
         static_cast<double>(round_up(product.n(), blocking.item_n()));
}

}  // namespace

std::vector<MainLoop> cpu_loops(const Product& product, const Device& device) {
  const Index width = width_of(device), scale = scale_of(device);
  std::vector<Blocking> blockings;
  for (const Index block_k : {usual_block_k, Index{128}}) {
    for (const Index block_m : {usual_block_m, Index{72}, Index{144}, most_rows}) {
      for (const bool flipped : {false, true}) {
        blockings.push_back({6 * scale, 2, width, block_m, block_k, flipped});
        blockings.push_back({4 * scale, width == 4 ? 2 : 3, width, block_m, block_k, flipped});
      }
    }
  }
  std::ranges::stable_sort(blockings, {},
                           [&](const Blocking& each) { return cost(product, each); });

  std::vector<MainLoop> loops;
  const auto add = [&](const Blocking& blocking) {
    loops.push_back(
        {fmt::format("cpu-{}x{}{}-{}x{}{}", blocking.item_m, blocking.item_n(),
                     blocking.transposed ? "t" : "", blocking.block_m, blocking.block_k,
                     blocking.in_pairs ? "-pairs" : ""),
         blocking.block_m == usual_block_m && blocking.block_k == usual_block_k,
         [blocking](Plan& plan, const Product& each) { multiply(plan, each, blocking); }});
  };
  // Some CPUs that have the instruction run it no faster, so both kinds race.
  const bool has_pairs = product.type() == DataType::bfloat16 && device.has(Atom::avx512_bf16);
  for (Blocking blocking : blockings) {
    blocking.in_pairs = true;
    if (has_pairs) add(blocking);
    blocking.in_pairs = false;
    add(blocking);
  }
  return loops;
}

MainLoops packed_loops(const Product& product, const Target& target) {
  const Device& device = target.device;
  if (!device.is_cpu) return {.declined = "is for CPUs"};
  const Blocking blocking{.item_m = 6 * scale_of(device),
                          .vectors = 2,
                          .width = width_of(device),
                          .block_m = usual_block_m / 2,
                          .block_k = usual_block_k,
                          .transposed = !product.c.is_row_major(),
                          .is_packed = true};
  // Packing is repaid where each element is used some hundreds of times.
  const bool is_large = std::min({product.m(), product.n(), 4 * product.k()}) >= 512;
  return {{{fmt::format("{}x{}", blocking.item_m, blocking.item_n()), is_large,
            [blocking](Plan& plan, const Product& each) { multiply(plan, each, blocking); }}}};
}

}  // namespace kernpick::detail

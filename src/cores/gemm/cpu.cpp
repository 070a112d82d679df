#include "cores/gemm/cpu.hpp"

#include <algorithm>

#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

constexpr Index largest_block = 32768;  // floats; gemm/cpu.cl keeps a block on its stack
constexpr Index longest_side = 1024;
constexpr Index most_rows = 576;

struct Blocking {
  Index item_m, vectors;  // the register tile: rows, and native vectors in each
  Index width;
  Index block_m;
  Index block_k;
  bool transposed;        // vectors run down the columns of c
  bool in_pairs = false;  // of bfloat16

  [[nodiscard]] Index item_n() const { return vectors * width; }
};

// Equal pieces of at most about `most`.
Index piece(Index size, Index most, Index multiple) {
  return round_up(equal_piece(size, std::max(most / multiple, Index{1}) * multiple), multiple);
}

void multiply_as_given(Plan& plan, const Product& product, const Blocking& blocking) {
  const Index m = product.m();
  const Index n = product.n();
  const Index cores = plan.device().cores;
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
  launch_product(plan, product,
                 {.program = Program{"gemm/cpu.cl",
                                     {{"WIDTH", blocking.width},
                                      {"ITEM_M", blocking.item_m},
                                      {"VECTORS", blocking.vectors},
                                      {"BLOCK_K", blocking.block_k},
                                      {"IN_PAIRS", blocking.in_pairs},
                                      {"STAND_IN", plan.device().has_stand_ins},
                                      {"LARGEST_BLOCK", largest_block},
                                      {"LONGEST_SIDE", longest_side},
                                      {"MOST_ROWS", most_rows}}},
                  .group_size = 1,
                  .tile_m = block_m,
                  .tile_n = block_n,
                  .tile_k = 8,
                  .splits = splits,
                  .least_splits = least_splits(product, blocking.block_k),
                  .sums_rows_of_a = false});
}

void multiply(Plan& plan, const Product& product, const Blocking& blocking) {
  if (!blocking.transposed) return multiply_as_given(plan, product, blocking);
  multiply_as_given(plan, product.transposed(), blocking);
  sum_rows_of_a(plan, product);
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
  const Index width = device.vector_width >= 16 ? 16 : device.vector_width >= 8 ? 8 : 4;
  // AVX-512 has 32 registers, the others 16.
  const Index scale = width == 16 ? 2 : 1;
  constexpr Index usual_block_m = 288;
  constexpr Index usual_block_k = 256;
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

}  // namespace kernpick::detail

// What the main loops share on the host: the split reduction, and the launch.
#pragma once

#include "cores/gemm/product.hpp"

namespace kernpick::detail {

// How often a running sum may be rounded, within the product's allowed error.
Index most_roundings(const Product& product);
// The split-K factor that keeps the product's sums accurate, for a loop that rounds its running sum
// once in so many terms.
Index least_splits(const Product& product, Index terms_per_rounding);

// How a main loop covers a product: each tile of each split of the sum is a share, and goes to
// one work-group.
struct TileGrid {
  Program program;
  Index group_size;
  Index tile_m, tile_n, tile_k;
  Index splits;        // wanted; scratch memory may allow fewer
  Index least_splits;  // that keep the sums accurate
  bool sums_rows_of_a;
  Index shares_per_group = 1;
};

void launch_product(Plan& plan, const Product& product, const TileGrid& grid);

// The products that give the two halves of c's rows, or of its columns, cut at a multiple of
// `lines`. None if there are too few, or if they have no single stride.
std::vector<Product> halves(const Product& product, bool of_rows, Index lines);

// Fills Product::a_row_sums, if it is set, in a pass of its own.
void sum_rows_of_a(Plan& plan, const Product& product);

}  // namespace kernpick::detail

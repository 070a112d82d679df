// Packs an operand for gemm/cpu_packed.cl, as floats in [matrix][slice][panel][depth][line].
//   PANEL    lines in a panel
//   BLOCK_K  the depth of a slice
//   BAND     the panels that a work-item takes of one slice
#include "gemm/cpu_pack.cl"

// Eight depths. A panel of fewer than eight lines overwrites what it spills.
INLINE void pack_depths(global Wide* to, global const Element* source, const int* lines,
                        const int* depths) {
  float packed[8 * PANEL + 8] ALIGNED;
#pragma unroll
  for (int j = 0; j < PANEL; j += 8) {
    const int first = j + 8 <= PANEL || j == 0 ? j : PANEL - 8;
    pack_eight(packed + first, PANEL, source, lines + first, depths, 8);
  }
#pragma unroll
  for (int i = 0; i < 8 * PANEL; i += 8) STORE_ALIGNED(8, to + i, *(const float8*)(packed + i));
}

// The view is lines by depth.
kernel GROUP_SIZE(1) void pack(const View view, const Divisor bands, const Divisor slices,
                               IN(source), OUT_AS(Wide, packed)) {
  uint matrix = get_group_id(0);
  const int first_panel = next_digit(&matrix, bands) * BAND;
  const size_t all_slices = matrix;
  const int first_depth = next_digit(&matrix, slices) * BLOCK_K;
  const int all_panels = (view.rows.size + PANEL - 1) / PANEL,
            panels = min(BAND, all_panels - first_panel);
  const int depth = min(BLOCK_K, view.columns.size - first_depth);
  global const Element* source = START(source) + matrix_at(view, matrix);
  global Wide* packed = START(packed) + (all_slices * all_panels + first_panel) * BLOCK_K * PANEL;

  int lines[BAND * PANEL + 8], depths[BLOCK_K];
  tabulate(lines, view.rows, first_panel * PANEL, panels * PANEL + 8, view.rows.size);
  tabulate(depths, view.columns, first_depth, BLOCK_K, view.columns.size);
  // In the order of the source's memory.
  const bool along_lines = lines[1] == lines[0] + 1;
  const int eights = (depth + 7) / 8;
  for (int outer = 0; outer < (along_lines ? eights : panels); ++outer) {
    for (int inner = 0; inner < (along_lines ? panels : eights); ++inner) {
      const int panel = along_lines ? inner : outer, k = 8 * (along_lines ? outer : inner);
      pack_depths(packed + (panel * BLOCK_K + k) * PANEL, source, lines + panel * PANEL,
                  depths + k);
    }
  }
}

// How a GPU's main loops write their sums.
//   LEADS_ROW  whether this is the first of the work-items that share its rows

INLINE void put_sums(const Matrix matrix, int first, float sums[OWN_ROWS][OWN_DEPTHS],
                     int accumulate) {
  FOR_ROWS(r) {
    if (first + own_row(r) >= matrix.rows) continue;
    global Element* row = row_at(matrix, first + own_row(r));
#ifdef DEPTHS_COME_IN_PAIRS
    if (!accumulate && matrix.depth % 2 == 0 && IS_ALIGNED(2, row)) {
      FOR_DEPTHS(d) {
        if (d % 2 == 0 && own_depth(d) < matrix.depth)
          *(global uint*)(row + own_depth(d)) = narrowed_pair(sums[r][d], sums[r][d | 1]);
      }
      continue;
    }
#endif
    FOR_DEPTHS(d) {
      if (own_depth(d) < matrix.depth) put(row + own_depth(d), sums[r][d], accumulate);
    }
  }
}

INLINE void put_per_row(global Wide* numbers, int rows, float values[OWN_ROWS]) {
  FOR_ROWS(r) {
    if (LEADS_ROW && own_row(r) < rows) store(numbers + own_row(r), values[r]);
  }
}

// For layers that compute the same at each row and column of a sheet, from a few slices of their
// tensors. A work-item takes a line of columns; in the reference, which has no WIDTH, one.
//   TYPE  of the tensors
#include "strided/lines.cl"
#include "strided/sheet.h"

#define ON_A_SHEET uint first_group, const Sheet sheet

#ifdef WIDTH
#define Real Vector
#define FIND_ROW_AND_COLUMN()                                                  \
  if (item_index(first_group) >= (uint)sheet.rows * sheet.lines.value) return; \
  uint row = item_index(first_group);                                          \
  const int column = next_digit(&row, sheet.lines) * WIDTH
#define LINE(type, name, first, step) \
  (Line) { AT(type, name, (first) + column * (step)), step, min(WIDTH, sheet.columns - column) }
#define GET_EVERY(step, type, name, first) load_line(type, LINE(type, name, first, step))
#define SET_EVERY(step, name, first, value) store_line(TYPE, LINE(TYPE, name, first, step), value)
#else
#define FIND_ROW_AND_COLUMN()                                  \
  const long row = item_index(first_group) / sheet.columns,    \
             column = item_index(first_group) % sheet.columns; \
  if (row >= sheet.rows) return
#define GET_EVERY(step, type, name, first) \
  load_value(type, AT(type, name, (first) + column * (step)))
#define SET_EVERY(step, name, first, value) \
  store_value(TYPE, AT(TYPE, name, (first) + column * (step)), value)
#endif

// `first` is the offset of the row's first column.
#define GET(name, first) GET_EVERY(1, TYPE, name, first)
#define GIVE_EVERY(step, name, first, value) \
  SET_EVERY(step, name, first,               \
            sheet.accumulate ? GET_EVERY(step, TYPE, name, first) + (value) : (value))
#define GIVE(name, first, value) GIVE_EVERY(1, name, first, value)

#include "lib/activation.cl"

// One step of a bitonic network, on the indices where they lie. With no `partner_bits` it numbers
// them instead.
#include "reference/strided.cl"

INLINE bool is_above(Value a, Value b) { return a > b || (a != a && b == b); }

kernel void exchange(uint items, uint length, uint partner_bits, int input_step, int indices_step,
                     int descending, TENSOR(input), TENSOR(indices)) {
  const uint line = get_global_id(0) / length, own = get_global_id(0) % length,
             partner = own ^ partner_bits;
  if (get_global_id(0) >= items || partner < own || partner >= length) return;
  global uchar *earlier = ELEMENT(indices, line, own * indices_step),
               *later = ELEMENT(indices, line, partner * indices_step);
  if (partner_bits == 0) return store_index(indices.type, earlier, own);

  const int i = load_index(indices.type, earlier), j = load_index(indices.type, later);
  const Value a = GET(input, line, (descending ? j : i) * input_step),
              b = GET(input, line, (descending ? i : j) * input_step);
  if (!is_above(a, b) && (is_above(b, a) || i < j)) return;
  store_index(indices.type, earlier, j);
  store_index(indices.type, later, i);
}

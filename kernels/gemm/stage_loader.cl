// Takes an operand's blocks through registers to local memory, half a step at a time. Stages run
// along the depth, so an operand that runs along its lines is transposed on the way.
#include "gemm/shares.cl"
#include "gemm/stage.cl"

#define PIECE (PIECE_BYTES / (int)sizeof(Element))
#define WORD (4 / (int)sizeof(Element))
// An operand has THREADS lines or half as many, so a work-item loads four pieces or two.
#define MOST_LOADS 4

// Among the slots of four atoms the lines are dealt out in turn, so that a lane ends with four
// adjacent columns of c.
#define SPAN (4 * ATOM_N)
INLINE uint slot_of_line(uint line) {
  return line / SPAN * SPAN + line % 4 * ATOM_N + line % SPAN / 4;
}
INLINE uint line_in_slot(uint slot) {
  return slot / SPAN * SPAN + slot % ATOM_N * 4 + slot % SPAN / ATOM_N;
}

// Known at compile time, so that all arithmetic on it folds away.
typedef struct {
  int lines;
  bool along_depth;
} Shape;

INLINE int loads_of(const Shape shape) { return shape.lines * STAGE_PIECES / THREADS; }

// Four neighbours load 64 adjacent bytes of a pixel. Along the depth, those are a line's pieces,
// and a work-item has a few lines.
INLINE uint own_piece(void) { return (uint)get_local_id(0) % 4; }
INLINE uint own_slot(void) { return (uint)get_local_id(0) / 4; }
#define SLOT_STEP (THREADS / 4)
// Along the lines, a work-item has one word of the depth, in a few pieces of one block.
INLINE uint own_word(void) { return (uint)get_local_id(0) / 4 % 16; }
INLINE uint own_line(const Shape shape) {
  return ((uint)get_local_id(0) / 64 * (loads_of(shape) / WORD) * 4 + own_piece()) * PIECE;
}
#define LINE_STEP (4 * PIECE)

// A way through a tensor: so many channels, pixels in x and in y, images and elements.
typedef struct {
  int channel, x, y, image;
  uint offset;
} Move;

INLINE Move sum_of(const Move a, const Move b) {
  return (Move){a.channel + b.channel, a.x + b.x, a.y + b.y, a.image + b.image,
                a.offset + b.offset};
}

INLINE Move move_by(const Patches patches, int channel, int x, int y, int image) {
  return (Move){channel, x, y, image, offset_of_corner(patches, (Corner){channel, x, y, image})};
}

INLINE Move to_place(const Patches patches, const Place place) {
  return move_by(patches, 0, place.x * patches.x.stride, place.y * patches.y.stride, place.image);
}

INLINE Move to_columns(const Patches patches, uint block, const int chunk) {
  const int channel = next_digit(&block, patches.chunks) * chunk;
  const Place tap = reach_of_tap(patches, block);
  return move_by(patches, channel, tap.x, tap.y, tap.image);
}

// Four neighbours meet the same few pixels in a step: one for each line, or for each depth of both
// halves. Each keeps track of one, and tells the others. A stand-in cannot, and tracks all four.
#define TRACKED (STAND_IN ? 4 : 1)

typedef struct {
  Move starts[TRACKED];  // to the pixel in the first step of the depth
  int offsets[TRACKED];  // of the pixel in the step that it is aimed at; negative for padding
  int channels_left;     // from the work-item's first piece on
  uint4 pieces[MOST_LOADS];
  uint masks[MOST_LOADS];
} Loader;

INLINE void start_loader(Loader* loader, const Shape shape, const Patches patches, uint matrix,
                         uint first_block) {
  const Corner corner = corner_in(patches, matrix, 0, 0, 0);
  const Move origin = {0, corner.x, corner.y, corner.image, offset_of_corner(patches, corner)};
#pragma unroll
  for (int i = 0; i < TRACKED; ++i) {
    const uint pixel = STAND_IN ? i : own_piece();
    const uint line = shape.along_depth ? line_in_slot(own_slot() + pixel * SLOT_STEP)
                                        : own_line(shape) - own_piece() * PIECE;
    const uint block = first_block + line / BLOCK;
    const uint row = shape.along_depth
                         ? line % BLOCK
                         : pixel / WORD % 2 * DEPTH / 2 + own_word() * WORD + pixel % WORD;
    const Move to_line = shape.along_depth ? to_place(patches, first_place_of(patches, block))
                                           : sum_of(to_columns(patches, block, BLOCK),
                                                    move_by(patches, line % BLOCK, 0, 0, 0));
    loader->starts[i] =
        sum_of(sum_of(origin, to_line), to_place(patches, place_in_box(patches, row)));
  }
}

// What a step adds is the same for all lanes, so it is worked out once for a wave.
INLINE void aim(Loader* loader, const Shape shape, const Patches patches, uint step) {
  const Move to_step = shape.along_depth ? to_columns(patches, step, DEPTH)
                                         : to_place(patches, first_place_of(patches, step));
  loader->channels_left =
      patches.channels - loader->starts[0].channel - own_piece() * PIECE - to_step.channel;
#pragma unroll
  for (int i = 0; i < TRACKED; ++i) {
    const Move pixel = sum_of(loader->starts[i], to_step);
    const bool is_inside = (uint)pixel.x < patches.x.size & (uint)pixel.y < patches.y.size &
                           (uint)pixel.image < patches.image.size;
    loader->offsets[i] = is_inside ? pixel.offset : -1;
  }
}

// One of a work-item's loads, from its own piece of the pixel on.
typedef struct {
  uint offset;
  int channel;
  bool exists;
  uint mask;  // the same as all ones or 0, worked out with no comparison
} Load;

INLINE Load load_of(const Loader* loader, const Shape shape, const int later_half, const int i) {
  const int pixel = shape.along_depth ? i : later_half * WORD + i % WORD;
  const int channel = shape.along_depth ? later_half * DEPTH / 2 : i / WORD * LINE_STEP;
#if STAND_IN
  const int offset = loader->offsets[pixel];
#else
  const int offset = from_neighbour(loader->offsets[0], pixel);
#endif
  return (Load){offset + own_piece() * PIECE, channel,
                offset >= 0 & channel < loader->channels_left,
                ~((offset | (loader->channels_left - 1 - channel)) >> 31)};
}

// A tensor of 16-bit elements has fewer than 2^32 bytes, and an offset that short costs no
// addition.
INLINE global const uint4* piece_at(global const Element* tensor, uint offset) {
  return (global const uint4*)(WORD == 2 ? (global const Element*)((global const uchar*)tensor +
                                                                   2 * offset)
                                         : tensor + offset);
}

// Where branches are dear, it loads the tensor's first piece for padding, and `keep` clears that.
INLINE void fetch(Loader* loader, const Shape shape, global const Element* tensor,
                  const int later_half) {
#pragma unroll
  for (int i = 0; i < loads_of(shape); ++i) {
    const Load load = load_of(loader, shape, later_half, i);
    if (BRANCHES_ARE_CHEAP) {
      loader->pieces[i] = load.exists ? *piece_at(tensor + load.channel, load.offset) : 0;
    } else {
      loader->pieces[i] = *piece_at(tensor, (load.offset + load.channel) & load.mask);
      loader->masks[i] = load.mask;
    }
  }
}

INLINE uint word_of(uint4 piece, const int i) {
  return i == 0 ? piece.s0 : i == 1 ? piece.s1 : i == 2 ? piece.s2 : piece.s3;
}

// Of one line of a piece. Two depths of 16 bits come in two pieces.
INLINE uint word_of_line(const uint4* pieces, const int line) {
  if (WORD == 1) return word_of(pieces[0], line);
  const ushort4 halves =
      as_ushort4((uint2)(word_of(pieces[0], line / 2), word_of(pieces[1], line / 2)));
  return as_uint(line % 2 == 0 ? halves.even : halves.odd);
}

INLINE void keep(const Loader* loader, const Shape shape, const Stage stage) {
  uint4 pieces[MOST_LOADS];
#pragma unroll
  for (int i = 0; i < loads_of(shape); ++i)
    pieces[i] = BRANCHES_ARE_CHEAP ? loader->pieces[i] : loader->pieces[i] & loader->masks[i];
  if (shape.along_depth) {
#pragma unroll
    for (int i = 0; i < loads_of(shape); ++i)
      *piece_in(stage, i * SLOT_STEP, own_slot(), own_piece()) = pieces[i];
    return;
  }
#pragma unroll
  for (int i = 0; i < loads_of(shape); i += WORD) {
#pragma unroll
    for (int line = 0; line < PIECE; ++line) {
      const uint slot = slot_of_line(own_line(shape) + i / WORD * LINE_STEP + line / 4 * 4);
      local uint* piece = (local uint*)piece_in(stage, line % 4 * ATOM_N, slot, own_word() / 4);
      piece[own_word() % 4] = word_of_line(pieces + i, line);
    }
  }
}

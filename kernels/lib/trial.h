// What the host and lib/trial.cl pass to each other.
#pragma once
#include "lib/shared.h"

typedef enum { CONTENTS_POISON, CONTENTS_ZEROS, CONTENTS_REALS, CONTENTS_INTEGERS } Contents;
enum { COMPARE_NONE, COMPARE_WITH_CONTENTS, COMPARE_WITH_EXPECTED, COMPARE_INTEGERS };

// A buffer of `size` elements: a tensor of `count` from `start`, and guard zones around it.
typedef struct {
  uint size, start, count;
  int contents;
  uint seed;
  float low, high;
  int has_special, special;  // an integer that some elements have in place of a drawn one
  float guard;
} Zone;

typedef struct {
  uint before, after, wrong, unwritten;
  uint first_wrong_inverted;  // so that all of this can start as zeros
  uint unexpected;            // elements that are no gaps, and that the reference left alone
  uint receipt;               // the inspection's serial number, which proves that it ran
} Findings;

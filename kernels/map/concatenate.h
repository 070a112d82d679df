#pragma once
#include "lib/shared.h"

// The arguments of so many parts just fit the 1,024 bytes that every driver takes.
enum { MOST_PARTS = 32, ELEMENTS_IN_A_GROUP = 4096 };

typedef struct {
  Uint sizes[MOST_PARTS];
  Uint padded_size;
} Parts;

// A shared build exports what carries this mark, and nothing else.
#pragma once

#ifdef __GNUC__
#define KERNPICK_API __attribute__((visibility("default")))
#else
#define KERNPICK_API
#endif

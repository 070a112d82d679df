// A shared build exports what carries this mark, and nothing else.
#pragma once

// A DLL's users need no mark, since it exports functions and no data.
#if defined(_WIN32) && defined(KERNPICK_BUILDING_DLL)
#define KERNPICK_API __declspec(dllexport)
#elif !defined(_WIN32) && defined(__GNUC__)
#define KERNPICK_API __attribute__((visibility("default")))
#else
#define KERNPICK_API
#endif

// Preloaded, it makes OpenCL crash on any source that has the text in CRASH_ON.
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                                const char** strings, const size_t* lengths,
                                                cl_int* errcode_ret) {
  const char* fatal = std::getenv("CRASH_ON");
  if (fatal != nullptr && std::strstr(strings[0], fatal) != nullptr) {
    std::fputs("Memory access fault by GPU node-1\n", stderr);
    std::abort();
  }
  const auto real =
      reinterpret_cast<decltype(&clCreateProgramWithSource)>(dlsym(RTLD_NEXT, __func__));
  return real(context, count, strings, lengths, errcode_ret);
}

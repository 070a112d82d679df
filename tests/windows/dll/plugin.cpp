// A user's DLL with a static context, which Windows destroys after it has ended the other threads.
#include <kernpick/kernpick.hpp>

namespace kp = kernpick;

extern "C" __declspec(dllexport) void search() {
  static const kp::Context context{{.cache = "off", .zero_time = std::nullopt, .build_jobs = 2}};
  static kp::Auto<kp::Forward<kp::Add>> add{context, {.batch = 1, .size = 8}};
  add.prepare();
}

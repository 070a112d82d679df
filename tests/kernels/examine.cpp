#include "kernels/examine.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "runtime/devices.hpp"

namespace kernpick::test {

std::ostream& operator<<(std::ostream& out, Guise guise) {
  return out << std::array{"own", "gpu", "tf32"}[static_cast<int>(guise)];
}

// A kernel that reads scratch before it is written finds NaN. Oclgrind also loses track of which
// bytes are initialised unless a buffer is first written whole.
static Memory poisoned_buffer(cl_context context, std::size_t bytes) {
  std::vector<float> poison(bytes / sizeof(float), std::numeric_limits<float>::quiet_NaN());
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, poison.data(), nullptr);
}

const Context& Examiner::context() {
  // Never destroyed: a driver may have unloaded by the time that statics are.
  static const auto* shared = new Context{
      {.cache = "off", .log = false, .allocator = {poisoned_buffer, [](const Memory& memory) {
                                                     clReleaseMemObject(memory.mem);
                                                   }}}};
  return *shared;
}

void Examiner::SetUp() {
  DeviceInfo& device = target().device;
  if (GetParam() == Guise::tf32) {
    if (!target().device.has(detail::Atom::nvidia_tf32))
      GTEST_SKIP() << "the device has no matrix units";
    target().precision = Precision::tf32;
  } else if (GetParam() == Guise::gpu) {
    if (!device.is_cpu) GTEST_SKIP() << "the device is a GPU already";
    device.is_cpu = false;
    device.compute_units = 16;
    device.local_memory_bytes = std::min<std::int64_t>(device.local_memory_bytes, 48 << 10);
    device.max_work_group = std::min<std::int64_t>(device.max_work_group, 1024);
    device.vector_width = 1;
    target().device = detail::with_capabilities(device, detail::extensions_of(context().device()));
    // It would run as it does in the device's own guise.
    target().disabled_families = {"clblast"};
  }
}

void Examiner::TearDown() {
  target() = target_;
  state_of(context()).search = Search::standard;
}

Report Examiner::expect_verified(const std::string& problem) {
  Report report = verify(context(), Problem{problem});
  for (const CandidateReport& row : report.candidates)
    EXPECT_THAT(row.outcome, testing::AnyOf(Outcome::verified, Outcome::declined)) << report;
  return report;
}

bool Examiner::same_bits(std::span<const float> first, std::span<const float> second) {
  return std::ranges::equal(std::as_bytes(first), std::as_bytes(second));
}

}  // namespace kernpick::test

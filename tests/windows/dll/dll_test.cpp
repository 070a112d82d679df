#include <gmock/gmock.h>
#include <windows.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace kernpick {
namespace {

TEST(Dll, ThrowsAnErrorThatItsUserCatches) {
  EXPECT_THAT([] { Context{{.device = "an abacus"}}; },
              testing::Throws<Error>(testing::Property(&Error::code, ErrorCode::no_device)));
}

TEST(Dll, LetsItsUsersExceptionThrough) {
  struct Stop {};
  const Context context{{.cache = "off", .on_progress = [](const Progress&) { throw Stop{}; }}};
  Auto<Forward<Add>> add{context, {.batch = 1, .size = 8}};
  EXPECT_THROW(add.prepare(), Stop);
}

TEST(Dll, ExportsWhatInlineDestructorsCall) {
  const Context context{{.cache = "off"}};
  const std::vector<float> numbers{1, 2};
  Buffer buffer{context, 2 * sizeof(float)};
  { const Transfer waited_for_at_its_end = buffer.write_async(numbers); }
  EXPECT_EQ(buffer.read(), numbers);
}

// Its compiling threads are then still waiting for more work.
void exit_after_a_plugins_search() {
  const FARPROC search = GetProcAddress(LoadLibraryW(L"plugin.dll"), "search");
  reinterpret_cast<void (*)()>(search)();
  std::exit(3);
}

TEST(Dll, LetsAProcessEndThatHasAContextInAnotherDll) {
  EXPECT_EXIT(exit_after_a_plugins_search(), testing::ExitedWithCode(3), "");
}

}  // namespace
}  // namespace kernpick

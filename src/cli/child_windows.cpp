#include "cli/child.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>

#include "system/windows_api.hpp"

namespace kernpick::cli {
namespace fs = std::filesystem;
namespace {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

[[noreturn]] void cannot(const char* verb, const fs::path& file) {
  const std::error_code error = detail::last_windows_error();
  throw std::system_error{error, fmt::format("cannot {} {}", verb, detail::utf8_of(file.native()))};
}

Handle open_for_child(const fs::path& file, DWORD access, DWORD creation) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  HANDLE handle = CreateFileW(file.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                              creation, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (handle == INVALID_HANDLE_VALUE) cannot(access == GENERIC_READ ? "read" : "write", file);
  return {handle, CloseHandle};
}

// The child's C runtime splits one line into arguments. Backslashes count as escapes only before a
// quote.
std::wstring quoted_argument(std::wstring_view argument) {
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t letter : argument) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L'"';
}

// Its processes end with it, and so with us. A crash ends them with no dialog.
Handle new_job(const fs::path& program) {
  Handle job{CreateJobObjectW(nullptr, nullptr), CloseHandle};
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (!job || !SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                       sizeof limits))
    cannot("start", program);
  return job;
}

// The child inherits its three streams, and no other handle.
Handle start(const fs::path& program, std::wstring command_line, std::array<HANDLE, 3> streams,
             HANDLE job) {
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<std::byte> storage(bytes);
  auto* const attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (!InitializeProcThreadAttributeList(attributes, 1, 0, &bytes)) cannot("start", program);
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)>
      release{attributes, DeleteProcThreadAttributeList};

  STARTUPINFOEXW startup{};
  startup.lpAttributeList = attributes;
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = streams[0];
  startup.StartupInfo.hStdOutput = streams[1];
  startup.StartupInfo.hStdError = streams[2];
  PROCESS_INFORMATION child{};
  if (!UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams.data(),
                                 sizeof streams, nullptr, nullptr) ||
      !CreateProcessW(program.c_str(), command_line.data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr,
                      &startup.StartupInfo, &child))
    cannot("start", program);

  Handle process{child.hProcess, CloseHandle};
  const Handle thread{child.hThread, CloseHandle};
  if (!AssignProcessToJobObject(job, child.hProcess)) {
    TerminateProcess(child.hProcess, 1);
    cannot("start", program);
  }
  ResumeThread(child.hThread);
  return process;
}

// A crash leaves its exception's code, which begins with 8, C or E. exit(-1) leaves 0xFFFFFFFF.
bool is_exception(DWORD code) { return (code & 0x90000000) == 0x80000000; }

}  // namespace

fs::path own_program() {
  std::wstring name(detail::longest_windows_text, L'\0');
  name.resize(GetModuleFileNameW(nullptr, name.data(), detail::longest_windows_text));
  return name;
}

Ending run_child(const fs::path& program, const std::vector<std::string>& arguments,
                 const fs::path& output, const fs::path& errors,
                 std::chrono::duration<double> limit) {
  std::wstring command_line = quoted_argument(program.native());
  for (const std::string& argument : arguments)
    command_line += L' ' + quoted_argument(detail::utf16_of(argument));
  const Handle no_input = open_for_child(L"NUL", GENERIC_READ, OPEN_EXISTING);
  const Handle output_file = open_for_child(output, GENERIC_WRITE, CREATE_ALWAYS);
  const Handle errors_file = open_for_child(errors, GENERIC_WRITE, CREATE_ALWAYS);
  // The child inherits this mode, in which a missing DLL opens no dialog either.
  SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  const Handle job = new_job(program);
  const Handle child = start(program, std::move(command_line),
                             {no_input.get(), output_file.get(), errors_file.get()}, job.get());

  const auto milliseconds =
      static_cast<DWORD>(std::clamp<double>(limit.count() * 1e3, 0, INFINITE));
  if (WaitForSingleObject(child.get(), milliseconds) != WAIT_OBJECT_0) {
    TerminateJobObject(job.get(), 1);
    WaitForSingleObject(child.get(), 5000);  // one that is stuck in a driver may never end
    return {.timed_out = true, .how = fmt::format("no end in {:g} s", limit.count())};
  }
  DWORD code = 0;
  if (!GetExitCodeProcess(child.get(), &code)) cannot("wait for", program);
  if (is_exception(code)) return {.how = fmt::format("exception 0x{:08X}", code)};
  const auto exit_code = static_cast<int>(code);
  return {.exit_code = exit_code, .how = fmt::format("exit code {}", exit_code)};
}

}  // namespace kernpick::cli

#include "cli/standard_output.hpp"

#include <cerrno>
#include <system_error>

namespace kernpick::cli {
namespace {

[[noreturn]] void fail() {
  throw std::system_error{errno, std::generic_category(), "cannot write to standard output"};
}

}  // namespace

ReservedOutput::ReservedOutput() : file_(take_standard_output()) {
  if (file_ == nullptr) fail();
}

void ReservedOutput::write(std::string_view text) const {
  if (std::fwrite(text.data(), 1, text.size(), file_) < text.size() || std::fflush(file_) != 0)
    fail();
}

}  // namespace kernpick::cli

// What all of the library's tests share.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <kernpick/kernpick.hpp>

#include "api/state.hpp"

namespace kernpick::test {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Unless the options say otherwise: no cache, no log, no work in the background, and no CLBlast,
// which is slow to compile.
Options quick(Options options = {});

inline detail::ContextState& state_of(const Context& context) {
  return *detail::Access::state(context);
}

// The names of the rows that are not declined.
std::vector<std::string> usable(const std::vector<CandidateReport>& rows);
std::string family_of(const std::string& candidate);
CandidateReport row_of(const Report& report, const std::string& name);

// Matches a function that throws an Error of this code, whose message contains the text.
testing::Matcher<std::function<void()>> Fails(ErrorCode code, const std::string& text);
inline auto IsRefused(const std::string& text) { return Fails(ErrorCode::bad_input, text); }

// Sets an environment variable for its own lifetime.
class Variable {
 public:
  Variable(const char* name, const std::string& value);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable();

 private:
  void set(const std::optional<std::string>& value) const;

  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace kernpick::test

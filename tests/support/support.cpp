#include "support/support.hpp"

#include <algorithm>
#include <cstdlib>

#include "system/host.hpp"

namespace kernpick::test {

Options quick(Options options) {
  if (!options.cache) options.cache = "off";
  if (!options.log) options.log = false;
  if (!options.background) options.background = false;
  if (!options.build_jobs) options.build_jobs = 0;
  if (!options.disabled_families) options.disabled_families.emplace();
  options.disabled_families->emplace_back("clblast");
  return options;
}

std::vector<std::string> usable(const std::vector<CandidateReport>& rows) {
  std::vector<std::string> names;
  for (const CandidateReport& row : rows) {
    if (row.outcome != Outcome::declined) names.push_back(row.name);
  }
  return names;
}

std::string family_of(const std::string& candidate) {
  return candidate.substr(0, candidate.find('/'));
}

CandidateReport row_of(const Report& report, const std::string& name) {
  const auto row = std::ranges::find(report.candidates, name, &CandidateReport::name);
  if (row == report.candidates.end()) throw std::out_of_range("the report has no row " + name);
  return *row;
}

testing::Matcher<std::function<void()>> Fails(ErrorCode code, const std::string& text) {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::code, code),
                                               testing::Property(&Error::what, HasSubstr(text))));
}

Variable::Variable(const char* name, const std::string& value) : name_(name) {
  if (std::getenv(name) != nullptr) old_ = detail::environment(name);
  set(value);
}

Variable::~Variable() { set(old_); }

}  // namespace kernpick::test

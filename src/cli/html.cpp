#include "cli/html.hpp"

#include <fmt/format.h>

#include <string_view>

#include "cli/charts.hpp"
#include "cli/escape.hpp"
#include "cli/text.hpp"

namespace kernpick::cli {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang='en'>
<head>
<meta charset='utf-8'>
<meta name='viewport' content='width=device-width, initial-scale=1'>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 900px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h3 { font-size: 1em; margin: 0; }
section { border-top: 1px solid #d8dde5; padding: 1em 0; }
p { margin: 0.5em 0; }
table { border-collapse: collapse; font-size: 13px; margin: 0.5em 0; }
th, td { text-align: left; vertical-align: top; padding: 2px 1.2em 2px 0; white-space: pre-wrap; }
th { white-space: nowrap; }
.failed, .rejected { color: #b3261e; white-space: pre-wrap; }
.declined, .not_tried { color: #5b6675; }
svg { display: block; }
svg text { font-size: 13px; fill: currentColor; dominant-baseline: central; }
.bar { fill: #aab6c6; }
.pick, .point circle { fill: #1f66c1; }
.point circle { stroke: #fff; }
.point text { fill: #fff; font-size: 10px; }
.grid { stroke: #e3e7ed; }
.roof { stroke: #c2570c; stroke-width: 2; stroke-linecap: round; }
</style>
)";

std::string page(std::string_view title, const std::string& body) {
  return fmt::format("{0}<title>{1}</title>\n</head>\n<body>\n<h1>{1}</h1>\n{2}</body>\n</html>\n",
                     head, title, body);
}

std::string row(std::string_view name, std::string_view value, std::string_view style = "") {
  return fmt::format("<tr class='{}'><th>{}</th><td>{}</td></tr>\n", style, escaped(name),
                     escaped(value));
}

std::string table(const std::string& rows) {
  return rows.empty() ? "" : "<table>\n" + rows + "</table>\n";
}

std::string paragraph(std::string_view text, std::string_view style = "") {
  return text.empty() ? "" : fmt::format("<p class='{}'>{}</p>\n", style, escaped(text));
}

std::string facts(const Run& run) {
  const MeasuredDevice& device = run.device;
  std::string steps;
  for (const Step& step : run.steps) steps += row(step.file, step_line(step));
  return table(
      row("Device", fmt::format("{} ({})", device.info.name, device.info.vendor)) +
      row("Driver", fmt::format("{} {}", device.info.platform, device.info.driver)) +
      row("Limits", device.limits ? limits_line(*device.limits) : "not measured: " + device.error) +
      row("Precision", name_of(run.precision)) + row("kernpick", KERNPICK_VERSION) + steps);
}

std::string untimed_candidates(const Report& report) {
  std::string rows;
  for (const CandidateReport& candidate : report.candidates) {
    if (candidate.outcome == Outcome::timed) continue;
    const std::string_view outcome = to_string(candidate.outcome);
    rows += row(candidate.name, fmt::format("{}: {}", outcome, candidate.reason), outcome);
  }
  return table(rows);
}

std::string section(std::size_t number, const Result& result) {
  const Report& report = result.report;
  return fmt::format("<section id='problem-{0}'>\n<h3>{0}. {1}</h3>\n", number,
                     escaped(title(result))) +
         paragraph(report.selected.empty() ? "" : pick_line(report)) +
         paragraph(result.error, "failed") + paragraph(report.note) + bar_chart(report) +
         untimed_candidates(report) + "</section>\n";
}

std::string roofline_and_candidates(const Run& run) {
  std::string body;
  if (const std::string plot = roofline(run); !plot.empty()) {
    body += "<h2>Roofline</h2>\n";
    body += paragraph(
        "Each point is a problem's fastest kernel. It can lie above the roof if its data stays in "
        "a cache, if its algorithm saves arithmetic, or if it runs on matrix units.");
    body += plot;
  }
  body += "<h2>Candidates</h2>\n";
  body += paragraph("A longer bar is faster. Times are medians of one call, without compiling.");
  for (std::size_t index = 0; index < run.results.size(); ++index)
    body += section(index + 1, run.results[index]);
  return body;
}

std::string family_row(const FamilyRecord& family) {
  const bool has_faults = family.wrong + family.failed + family.crashed > 0;
  if (!has_faults && family.right == 0)
    return row(family.name, "not run: " + family.declined, "declined");
  std::string counts = fmt::format("{} right", family.right);
  if (has_faults)
    counts += fmt::format(", {} wrong, {} failed, {} crashed", family.wrong, family.failed,
                          family.crashed);
  return row(family.name, counts, has_faults ? "failed" : "");
}

// A text names its type unless that is float32.
std::string_view type_in(const std::string& problem) {
  for (const std::string_view type : {"bfloat16", "float16"}) {
    if (problem.find(fmt::format(" type={}", type)) != std::string::npos) return type;
  }
  return "float32";
}

std::string speed_row(std::size_t number, const Result& result) {
  const Report& report = result.report;
  const auto share = [](double rate, double limit) {
    return limit > 0 ? fmt::format("{:.0f}%", 100 * rate / limit) : "-";
  };
  const Limits limits = report.limits.value_or(Limits{});
  return fmt::format(
      "<tr><th><a "
      "href='#problem-{}'>{}</a></th><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></"
      "tr>\n",
      number,
      escaped(fmt::format("{} {}", report.problem.substr(0, report.problem.find(' ')),
                          result.name.empty() ? std::to_string(number) : result.name)),
      escaped(report.selected), duration(report.time()), giga(report.flops_per_second(), "FLOP"),
      share(report.flops_per_second(), limits.flops_per_second),
      share(report.bytes_per_second(), limits.memory_bytes_per_second));
}

std::string speeds(const std::vector<Result>& timed) {
  std::string body;
  for (const std::string_view type : {"float32", "bfloat16", "float16"}) {
    std::string rows;
    for (std::size_t index = 0; index < timed.size(); ++index) {
      if (type_in(timed[index].report.problem) == type && timed[index].error.empty())
        rows += speed_row(index + 1, timed[index]);
    }
    if (rows.empty()) continue;
    body += fmt::format("<h2>Speed in {}</h2>\n", type) +
            table(
                "<tr><th>problem</th><th>pick</th><th>time</th><th>rate</th><th>of float32's "
                "peak</th><th>of the bandwidth</th></tr>\n" +
                rows);
  }
  return body;
}

}  // namespace

std::string to_html(const Run& run) {
  return page("kernpick bench", facts(run) + roofline_and_candidates(run));
}

std::string to_html(const Survey& survey) {
  const Run run{.device = survey.device, .results = survey.timed};
  std::string body = facts(run) + paragraph(survey_line(survey)) + "<h2>Faults</h2>\n";
  const std::vector<std::string> faults = faults_of(survey);
  for (const std::string& fault : faults) body += paragraph(fault, "failed");
  if (faults.empty()) body += paragraph("None.");
  std::string families;
  for (const FamilyRecord& family : families_of(survey)) families += family_row(family);
  body += "<h2>Families</h2>\n" +
          paragraph("Each check holds one candidate to the reference, on one problem.") +
          table(families);
  return page("kernpick report", body + speeds(survey.timed) + roofline_and_candidates(run));
}

}  // namespace kernpick::cli

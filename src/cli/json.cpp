#include "cli/json.hpp"

#include "cli/text.hpp"
#include "plan/json.hpp"

namespace kernpick::cli {
namespace {

using detail::Json;
using detail::or_null;

std::string document(const Json& json) { return detail::text_of(json, 2) + '\n'; }

Json device_json(const MeasuredDevice& device) {
  const DeviceInfo& info = device.info;
  return {{"name", info.name},
          {"vendor", info.vendor},
          {"platform", info.platform},
          {"driver", info.driver},
          {"is_cpu", info.is_cpu},
          {"compute_units", info.compute_units},
          {"memory_bytes", info.memory_bytes},
          {"max_buffer_bytes", info.max_buffer_bytes},
          {"local_memory_bytes", info.local_memory_bytes},
          {"max_work_group", info.max_work_group},
          {"vector_width", info.vector_width},
          {"shares_host_memory", info.shares_host_memory},
          {"limits", device.limits ? detail::json_of(*device.limits) : Json{}},
          {"error", or_null(device.error)}};
}

// The report's fields, after those of `json`.
Json with_report(Json json, const Report& report) {
  json.update(Json::parse(kernpick::to_json(report)));
  return json;
}

Json statistics_json(const Statistics& statistics) {
  return {{"programs_compiled", statistics.programs_compiled},
          {"programs_loaded", statistics.programs_loaded},
          {"candidates_tried", statistics.candidates_tried},
          {"search_seconds", statistics.search_time.count()},
          {"scratch_bytes", statistics.scratch_bytes},
          {"cache_error", or_null(statistics.cache_error)}};
}

Json step_json(const Step& step) {
  return {{"file", step.file},
          {"calls", step.calls},
          {"seconds", step.untimed == 0 ? Json(step.time.count()) : Json{}},
          {"untimed_problems", step.untimed}};
}

template <class Value>
Value or_default(const Json& json) {
  return json.is_null() ? Value{} : json.get<Value>();
}

MeasuredDevice device_from(const Json& json) {
  MeasuredDevice device{.info = {.name = json.at("name"),
                                 .vendor = json.at("vendor"),
                                 .platform = json.at("platform"),
                                 .driver = json.at("driver"),
                                 .is_cpu = json.at("is_cpu"),
                                 .compute_units = json.at("compute_units"),
                                 .memory_bytes = json.at("memory_bytes")},
                        .error = or_default<std::string>(json.at("error"))};
  if (const Json& limits = json.at("limits"); !limits.is_null())
    device.limits = Limits{limits.at("flops_per_second"),
                           limits.at("memory_bytes_per_second"),
                           limits.at("upload_bytes_per_second"),
                           limits.at("download_bytes_per_second"),
                           Seconds{limits.at("launch_seconds").get<double>()},
                           limits.at("busy")};
  return device;
}

Result result_from(const Json& json) {
  Report report{.problem = json.at("problem"),
                .selected = or_default<std::string>(json.at("selected")),
                .basis = detail::named<Basis>(json.at("basis").get<std::string>()).value(),
                .note = or_default<std::string>(json.at("note")),
                .flops = json.at("flops"),
                .bytes = json.at("bytes")};
  for (const Json& row : json.at("candidates")) {
    report.candidates.push_back(
        {.name = row.at("name"),
         .outcome = detail::named<Outcome>(row.at("outcome").get<std::string>()).value(),
         .reason = or_default<std::string>(row.at("reason")),
         .time = Seconds{or_default<double>(row.at("seconds"))}});
  }
  return {.report = report, .error = or_default<std::string>(json.at("error"))};
}

}  // namespace

Run run_from_json(const std::string& text) {
  const Json json = Json::parse(text);
  Run run{.device = device_from(json.at("device"))};
  for (const Json& result : json.at("results")) run.results.push_back(result_from(result));
  return run;
}

std::string to_json(const std::vector<MeasuredDevice>& devices) {
  Json list = Json::array();
  for (const MeasuredDevice& device : devices) list.push_back(device_json(device));
  return document({{"devices", list}});
}

std::string to_json(const Run& run) {
  Json results = Json::array();
  for (const Result& result : run.results) {
    results.push_back(with_report(
        {{"name", or_null(result.name)}, {"count", result.count}, {"error", or_null(result.error)}},
        result.report));
  }
  Json steps = Json::array();
  for (const Step& step : run.steps) steps.push_back(step_json(step));
  return document({{"device", device_json(run.device)},
                   {"precision", name_of(run.precision)},
                   {"results", results},
                   {"steps", steps},
                   {"total_seconds", run.total_time.count()},
                   {"statistics", statistics_json(run.statistics)}});
}

std::string to_json(const Import& imported) {
  return document({{"imported", imported.picks}, {"usable", imported.usable}});
}

std::string to_json(const std::vector<Job>& jobs, const std::vector<DeviceRank>& ranks) {
  const auto times_json = [](const CallTimes& times) {
    return Json{{"resident_seconds", or_null(times.resident.count())},
                {"with_transfers_seconds", or_null(times.with_transfers.count())}};
  };
  Json list = Json::array();
  for (const DeviceRank& rank : ranks) {
    Json results = Json::array();
    for (std::size_t i = 0; i < rank.problems.size(); ++i) {
      results.push_back({{"name", or_null(jobs[i].name)},
                         {"count", jobs[i].count},
                         {"problem", jobs[i].problem.text()}});
      results.back().update(times_json(rank.problems[i]));
    }
    list.push_back({{"index", rank.index},
                    {"device", device_json({.info = rank.device, .error = rank.error})},
                    {"total", times_json(rank.total)},
                    {"results", results}});
  }
  return document({{"ranking", list}});
}

std::string to_json(const std::vector<StoredPick>& picks, const std::filesystem::path& folder) {
  Json list = Json::array();
  for (const StoredPick& pick : picks) {
    list.push_back(
        with_report({{"device", pick.report.device},
                     {"driver", pick.driver},
                     {"platform", or_null(pick.platform)},
                     {"compute_units", pick.compute_units > 0 ? Json(pick.compute_units) : Json{}},
                     {"precision", name_of(pick.precision)},
                     {"search", name_of(pick.search)},
                     {"stale", pick.stale}},
                    pick.report));
  }
  return document({{"folder", folder.string()}, {"picks", list}});
}

std::string json_field(const std::string& name, const std::string& value) {
  return document({{name, value}});
}

std::string json_field(const std::string& name, std::size_t value) {
  return document({{name, value}});
}

}  // namespace kernpick::cli

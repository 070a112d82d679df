// The command line of the kernpick program.
#include <CLI/CLI.hpp>

#include <exception>
#include <iostream>
#include <limits>
#include <map>
#include <sstream>
#include <string>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/json.hpp"
#include "cli/shift.hpp"
#include "cli/standard_output.hpp"
#include "cli/suites.hpp"
#include "cli/text.hpp"
#include "plan/text.hpp"

namespace kernpick::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_usage = 2;

constexpr const char* file_help =
    R"(A CSV file has one of these headers, of which the bracketed columns are optional:
  [name,count],problem
  [name],n,c,h,w,k,r,s,[pad_h,pad_w,stride_h,stride_w,dilation_h,dilation_w,groups]
  [name],batch,m,n,k,[trans_a,trans_b]
)";

std::optional<Seconds> parse_time(const std::string& flag, const std::string& text) {
  if (text == "off") return std::nullopt;
  const std::map<std::string, double> units{{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}};
  double number = -1;
  const std::size_t unit_at = text.find_last_of("0123456789.") + 1;
  const auto unit = units.find(text.substr(unit_at));
  if (unit == units.end() || !detail::read_number(text.substr(0, unit_at), number) || number < 0) {
    throw CLI::ValidationError{flag,
                               "expected a time such as 5us, 1ms, 2.5s or 1min, or off; "
                               "found \"" +
                                   text + '"'};
  }
  return Seconds{number * unit->second};
}

// CLI11 would wrap it round to a huge size.
std::string refuse_negative(std::string size) {
  if (size.starts_with('-')) throw CLI::ValidationError{"expected a size, found " + size};
  return size;
}

void add_time(CLI::App& app, const std::string& flag, std::optional<Seconds>& time,
              const std::string& help) {
  const auto store = [flag, &time](const std::string& text) { time = parse_time(flag, text); };
  app.add_option_function<std::string>(flag, store, help)->type_name("TIME");
}

template <class Enum>
void add_choice(CLI::App& app, const std::string& flag, Enum& choice,
                const std::map<std::string, Enum>& names, const std::string& help) {
  const auto store = [names, &choice](const std::string& name) { choice = names.at(name); };
  app.add_option_function<std::string>(flag, store, help)
      ->type_name("NAME")
      ->check(CLI::IsMember(names));
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "kernpick " KERNPICK_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(R"(Examples:
  kernpick devices
  kernpick verify
  kernpick tune forward dense batch=64 inputs=256 outputs=150 bias=true
  kernpick bench layers.csv --html report.html
  kernpick report my-card.html
  kernpick bench --help)");
    add(app_, "devices", devices_command, "List the OpenCL devices with their measured limits")
        .footer("Examples:\n  kernpick devices --json\n  kernpick devices --remeasure")
        ->add_flag("--remeasure", request_.remeasure, "Measure again, even if the cache has them");
    add_runs();
    add_report();
    add_cache();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : exit_bad_usage;
    }
    if (command_ == nullptr) {
      std::cerr << app_.help();
      return exit_bad_usage;
    }
    const bool succeeded = request_.json ? run_for_json() : run_for_text();
    return succeeded ? 0 : exit_failure;
  }

 private:
  using Command = bool (*)(const Request&, std::ostream&);

  [[nodiscard]] bool run_for_text() const { return command_(request_, std::cout); }

  [[nodiscard]] bool run_for_json() const {
    const ReservedOutput output;
    std::ostringstream document;
    bool succeeded = false;
    try {
      succeeded = command_(request_, document);
    } catch (const std::exception& error) {
      output.write(json_field("error", error.what()));
      throw;
    }
    output.write(document.str());
    return succeeded;
  }

  std::function<void(const std::string&)> store_file() {
    return [this](const std::string& name) {
      if (!name.empty()) request_.file = path_of_argument(name);
    };
  }

  CLI::App& add(CLI::App& parent, const std::string& name, Command command,
                const std::string& help) {
    CLI::App& app = *parent.add_subcommand(name, help);
    app.callback([this, command] { command_ = command; });
    app.add_flag("--json", request_.json, "Print one JSON document, and nothing else");
    app.add_option("--cache", request_.options.cache, "The cache's folder, or off")
        ->type_name("FOLDER");
    return app;
  }

  CLI::App& add_run(const std::string& name, Command command, const std::string& help,
                    const std::string& examples) {
    CLI::App& app = add(app_, name, command, help);
    app.footer([examples] {
      return problems_help() + file_help + "The installed suites/ are in " +
             data_folder().string() + "\n\n" + examples;
    });
    Options& options = request_.options;
    app.add_option("problems", request_.problems, "Problems, quoted or not, and CSV files")
        ->required(command != verify_command);
    if (command != compare_command) add_device(app);
    add_search(app);
    add_choice(app, "--precision", options.precision,
               {{"float32", Precision::float32}, {"tf32", Precision::tf32}},
               "tf32 allows matrix units that round operands (default: float32)");
    add_time(app, "--zero-time", options.zero_time,
             "Tuning takes the first candidate this close to an empty kernel: 5us, 1ms, off");
    add_time(app, "--budget", options.budget, "For the tuning of all problems together: 30s");
    app.add_option("--scratch-limit", options.scratch_limit, "The most scratch memory: 256MiB")
        ->transform(CLI::AsSizeValue{/*kb_is_1000=*/true}.description(""))
        ->transform(refuse_negative)
        ->type_name("SIZE");
    add_disable(app);
    app.add_option("--batch-divisor", request_.batch_divisor, "Divides the batch of each CSV row")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
        ->type_name("N");
    add_field(app, "type", {"float32", "float16", "bfloat16"});
    add_field(app, "layout", {"nchw", "nhwc"});
    return app;
  }

  void add_device(CLI::App& app) {
    app.add_option("--device", request_.options.device, "An index, gpu, cpu, or part of a name")
        ->type_name("DEVICE");
  }

  void add_search(CLI::App& app) {
    add_choice(
        app, "--search", request_.options.search,
        {{"none", Search::none}, {"standard", Search::standard}, {"thorough", Search::thorough}},
        "How many candidates to list (default: standard)");
  }

  CLI::Option* add_disable(CLI::App& app) {
    return app
        .add_option_function<std::vector<std::string>>(
            "--disable", [this](const auto& names) { request_.options.disabled_families = names; },
            "Families of kernels to leave out, between commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("FAMILIES");
  }

  void add_field(CLI::App& app, const std::string& field, const std::vector<std::string>& values) {
    app.add_option_function<std::string>(
           "--" + field,
           [this, field](const std::string& value) {
             request_.fields.push_back(field + '=' + value);
           },
           "For each problem that can take one, and names none")
        ->type_name("NAME")
        ->check(CLI::IsMember(values));
  }

  void add_runs() {
    add_run("tune", tune_command, "Find each problem's fastest kernel, and cache it", R"(Examples:
  kernpick tune forward conv2d batch=64 in_channels=8 out_channels=16 input=14x14 filter=5
  kernpick tune "backward dense batch=64 inputs=256 outputs=150 activation=relu"
  kernpick tune layers.csv --search thorough --budget 5min)");
    add_run("bench", bench_command, "Check and time every candidate of each problem", R"(Examples:
  kernpick bench forward matmul batch=384 m=128 n=128 k=64 transpose_b=true
  kernpick bench layers.csv --batch-divisor 16 --html report.html)")
        .add_option_function<std::string>("--html", store_file(), "Also write a page of charts")
        ->type_name("FILE");
    add_run("verify", verify_command,
            "Check every candidate against the reference, by default on a built-in set",
            R"(Examples:
  kernpick verify --device gpu
  kernpick verify layers.csv --search thorough)");
    add_run("compare", compare_command,
            "Time each problem on every device, with and without transfers", R"(Examples:
  kernpick compare forward activate batch=1000 size=50 activation=elu
  kernpick compare layers.csv --json)");
  }

  void add_report() {
    CLI::App& app =
        *app_.add_subcommand("report", "Verify and time a device, and write a page to send in");
    app.callback([this] { command_ = report_command; });
    app.footer(R"(Examples:
  kernpick report my-card.html
  kernpick report my-card.html --device 7900 --search thorough --budget 30min)");
    app.add_option_function<std::string>("file", store_file(), "The page")->required();
    app.add_option("problems", request_.problems, "In place of the built-in set and the suites");
    add_device(app);
    add_search(app);
    add_disable(app)->envname("KERNPICK_DISABLE");  // a crash adds to them
    add_time(app, "--budget", request_.report_budget,
             "After which no problem is begun (default: 5min)");

    CLI::App& shift = *app_.add_subcommand(shift_command_name)->group("");
    shift.callback([this] { command_ = shift_command; });
    shift.add_option_function<std::string>("folder", store_file())->required();
  }

  void add_cache() {
    CLI::App& cache = *app_.add_subcommand("cache", "List, clear, export or import cached picks");
    cache.footer(R"(Examples:
  kernpick cache list
  kernpick cache export picks.json
  kernpick cache import picks.json --cache /opt/app/cache)");
    add(cache, "list", cache_list_command, "Show the stored picks");
    add(cache, "clear", cache_clear_command, "Delete the picks, binaries and measured limits");
    add(cache, "export", cache_export_command, "Write the picks as JSON")
        .add_option_function<std::string>("file", store_file(),
                                          "Where to (default: standard output)");
    add(cache, "import", cache_import_command, "Add the picks of an export")
        .add_option_function<std::string>("file", store_file(), "An exported file")
        ->required();
  }

  CLI::App app_{"Finds the fastest OpenCL kernel for each neural network layer, by timing them.",
                "kernpick"};
  Request request_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace kernpick::cli

int main(int argc, char** argv) {
  try {
    const int status = kernpick::cli::CommandLine{}.run(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error{"cannot write to standard output"};
    return status;
  } catch (const std::exception& error) {
    std::cerr << "kernpick: " << error.what() << '\n';
    return kernpick::cli::exit_failure;
  }
}

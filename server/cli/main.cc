// The command line: each verb's options and help.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <new>

#include "base/duration_text.h"
#include "diff/diff.h"
#include "report/report.h"
#include "run/run.h"
#include "terminal/messages.h"
#include "text/ascii.h"
#include "view/view.h"

namespace observatory::cli {
namespace {

using std::chrono::milliseconds;

constexpr const char* run_examples = R"(Examples:
  observatory run -- make -j8
  observatory run --profile -- ./app
  observatory run --by process --label-commands -o build.html -- make -j8
)";

constexpr const char* report_examples = R"(Examples:
  observatory report dumps/ --by process
  observatory report http://127.0.0.1:9464 --seconds 5 -o five.html
)";

constexpr const char* view_examples = R"(Examples:
  observatory view http://127.0.0.1:9464 http://127.0.0.1:9465
  observatory view 'prometheus+http://127.0.0.1:9090{job="api"}' --last 10m
)";

constexpr const char* diff_examples = R"(Examples:
  observatory diff --before main/ --after branch/ --fail-over 5% --format markdown
)";

constexpr const char* verb_examples = R"(Examples:
  observatory run -- make -j8
  observatory report dumps/ -o build.html
  observatory view http://127.0.0.1:9464
  observatory diff --before main/ --after branch/

observatory VERB --help has a verb's options.
Exit status: 0; 1 for a regression; 2 for a wrong call or input. run gives its command's.
)";

constexpr const char* sources_help = R"(
A SOURCE is one of:
  a.json, a.json.gz, -                     a dump, or standard input
  dumps/                                   the dumps in a folder
  http://host:9464, unix:PATH              a running program
  'prometheus+http://host:9090{job="a"}'   a fleet; ' offset 1d' may follow the selector

Environment:
  OBSERVATORY_TOKEN              the programs' token
  OBSERVATORY_PROMETHEUS_TOKEN   Prometheus's, or the password of OBSERVATORY_PROMETHEUS_USER
)";

struct DurationRange {
  milliseconds least;
  milliseconds most;
  const char* words;
  bool or_zero = false;
};

void add_duration(CLI::App& verb, const std::string& name, milliseconds& value, DurationRange range, const char* help) {
  const auto read = [name, range, &value](const std::string& text) {
    const std::optional<milliseconds> given = detail::parse_duration(text);
    const bool valid = given && ((*given >= range.least && *given <= range.most) || (range.or_zero && text == "0"));
    if (!valid) throw Failure(name + " takes " + range.words + ", not " + server_detail::ascii::quoted(text) + '.');
    value = *given;
  };
  verb.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

/// The sign is needed, since 0.05 could mean either 5% or 0.05%.
void add_percentage(CLI::App& verb, const std::string& name, double& value, bool (*is_valid)(double), const char* words,
                    const char* help) {
  const auto read = [=, &value](const std::string& text) {
    const auto given =
        text.ends_with('%') ? server_detail::ascii::decimal(text.substr(0, text.size() - 1)) : std::nullopt;
    if (!given || !is_valid(*given))
      throw Failure(name + " takes " + words + ", not " + server_detail::ascii::quoted(text) + '.');
    value = *given / 100;
  };
  verb.add_option_function<std::string>(name, read, help)->type_name("N%");
}

void add_read_options(CLI::App& verb, ReadOptions& read) {
  using std::chrono::hours;
  add_duration(verb, "--last", read.last, {milliseconds(1), hours(24 * 3650), "a time such as 90s, 10m or 7d"},
               "A fleet's span (default: 1h)");
  verb.add_option("--until", read.until, "Its end, as 2030-01-31T12:00:00Z or Unix seconds (default: now)")
      ->type_name("DATE");
  add_duration(verb, "--timeout", read.timeout, {milliseconds(1), hours(1), "a time up to 1h, such as 30s"},
               "How long to wait for a server (default: 5s)");
  verb.add_flag("--mixed-clocks", read.mixed_clocks, "Accept sources that were recorded with different clocks");
}

void add_window(CLI::App& verb, ReadOptions& read) {
  add_duration(verb, "--seconds", read.window,
               {milliseconds(1), std::chrono::seconds(300), "a number above 0 and up to 300"},
               "Of running programs, only what happens from now on for so long");
}

void add_output_options(CLI::App& verb, OutputOptions& output, const std::vector<std::string>& formats) {
  const auto is_named = [](const std::string& path) {
    return std::string(path.empty() ? "The file's name is empty." : "");
  };
  verb.add_option("-o,--output", output.path, "Write here; the extension picks the format")
      ->type_name("FILE")
      ->check(is_named);
  verb.add_option("--format", output.format)->type_name("NAME")->check(CLI::IsMember(formats));
  verb.add_option("--filter", output.filter, "Only names that contain this, or match it if it has a *");
}

void add_report_options(CLI::App& verb, OutputOptions& output, bool& by_process, bool& trace) {
  add_output_options(verb, output, report_formats());
  verb.add_flag("--hidden", output.hidden, "Show names that start with _");
  verb.add_flag("--functions", output.functions, "In folded and pprof, put sampled functions below their phases");
  verb.add_option_function<std::string>(
          "--by", [&by_process](const std::string&) { by_process = true; },
          "Put each process under its own row, slowest first")
      ->type_name("UNIT")
      ->check(CLI::IsMember({"process"}));
  verb.add_flag("--trace", trace, "Carry the trace in a dump too, as a page does");
}

CLI::App* add_run(CLI::App& app, RunCall& call) {
  CLI::App* verb = app.add_subcommand("run", "Run a command, and report on every instrumented process below it");
  add_report_options(*verb, call.output, call.by_process, call.trace);
  verb->add_flag_callback(
      "--profile", [&call] { call.profile = call.output.functions = true; },
      "Split self time into computing, blocked and preempted, and sample its functions");
  verb->add_flag("--label-commands", call.label_commands, "Label each process with its command line, secrets included");
  add_duration(*verb, "--every", call.every,
               {milliseconds(10), std::chrono::hours(24), "0, or a time from 10ms to 24h", true},
               "How often each process saves its numbers, in case it is killed (default: 1s; 0: never)");
  verb->add_option("COMMAND", call.command, "After --: the command and its arguments")->type_name("");
  return verb->positionals_at_end()->footer(run_examples);
}

CLI::App* add_report(CLI::App& app, ReportCall& call) {
  CLI::App* verb = app.add_subcommand("report", "Add sources up, and write them in any format");
  verb->add_option("SOURCE", call.sources)->required()->type_name("");
  add_report_options(*verb, call.output, call.by_process, call.read.trace);
  add_window(*verb, call.read);
  add_read_options(*verb, call.read);
  return verb->footer(std::string(report_examples) + sources_help);
}

CLI::App* add_view(CLI::App& app, ViewCall& call) {
  CLI::App* verb = app.add_subcommand("view", "Serve the page on loopback, live for running programs");
  verb->add_option("SOURCE", call.sources)->required()->type_name("");
  verb->add_option("--port", call.port, "Default: a free one")->type_name("N");
  add_read_options(*verb, call.read);
  return verb->footer(std::string(view_examples) + sources_help);
}

CLI::App* add_diff(CLI::App& app, DiffCall& call) {
  CLI::App* verb = app.add_subcommand("diff", "Say which phases got slower, and exit with 1 if any did");
  verb->add_option("--before", call.sources.before, "Each dump, program or instance is one run")
      ->required()
      ->type_name("SOURCE");
  verb->add_option("--after", call.sources.after)->required()->type_name("SOURCE");
  add_percentage(
      *verb, "--fail-over", call.compare.threshold, [](double percent) { return percent > 0; },
      "a percentage above 0, such as 3%", "The smallest change that counts (default: 3%)");
  add_percentage(
      *verb, "--ignore", call.compare.ignored, [](double percent) { return percent >= 0 && percent < 100; },
      "a percentage under 100, such as 1%",
      "Leave the smallest paths untested, up to this much of all time (default: 1%)");
  verb->add_flag("--per-call", call.compare.per_call,
                 "Test the time per call, for runs that did different amounts of work");
  verb->add_flag("--cpu", call.compare.computing,
                 "Test self time less blocked and preempted time; needs run --profile");
  add_output_options(*verb, call.output, {"text", "markdown", "json"});
  add_window(*verb, call.read);
  add_read_options(*verb, call.read);
  return verb->footer(std::string(diff_examples) + sources_help);
}

/// Other sources would silently give all that they have.
void check_span_options(const CLI::App& verb, std::initializer_list<const std::vector<std::string>*> sources) {
  if (verb.count("--last") + verb.count("--until") == 0) return;
  const auto is_fleet = [](const std::string& text) { return parse_source(text).kind == Source::Kind::fleet; };
  if (std::ranges::any_of(sources, [&](const auto* texts) { return std::ranges::any_of(*texts, is_fleet); })) return;
  throw Failure("--last and --until need a prometheus+ source. A running program takes --seconds.");
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Reports, a page and a regression gate for what programs record with Observatory.", "observatory");
  app.set_version_flag("--version", "observatory " OBSERVATORY_VERSION);
  app.require_subcommand(0, 1);
  RunCall run;
  ReportCall report;
  ViewCall view;
  DiffCall diff;
  const std::array verbs{add_run(app, run), add_report(app, report), add_view(app, view), add_diff(app, diff)};
  app.footer(verb_examples);
  // CLI11 gives some arguments a meaning, such as [a,b], so a command's own do not go through it.
  char** const end = argv + argc;
  char** const dashes =
      argc > 1 && std::string_view(argv[1]) == "run" ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& answered) {
    return app.exit(answered);
  } catch (const CLI::ParseError& error) {
    throw Failure(std::string(error.what()) + ". See --help.");
  }

  if (verbs[0]->parsed()) {
    run.command.assign(run.command.empty() ? std::min(dashes + 1, end) : dashes - run.command.size(), end);
    if (run.command.empty()) throw Failure("run needs a command, as in: observatory run -- make -j8");
    return run_verb(run);
  }
  // A server that hangs up is an error to report. `run` leaves this alone, since its command would inherit it.
  std::signal(SIGPIPE, SIG_IGN);
  check_span_options(*verbs[1], {&report.sources});
  check_span_options(*verbs[2], {&view.sources});
  check_span_options(*verbs[3], {&diff.sources.before, &diff.sources.after});
  if (verbs[1]->parsed()) return report_verb(report);
  if (verbs[2]->parsed()) view_verb(view);
  if (verbs[3]->parsed()) return diff_verb(diff);
  std::cerr << app.help();
  return failure_status;
}

}  // namespace
}  // namespace observatory::cli

int main(int argc, char** argv) {
  try {
    return observatory::cli::run_command_line(argc, argv);
  } catch (const std::bad_alloc&) {
    observatory::cli::say("Out of memory.");
  } catch (const std::exception& error) {
    observatory::cli::say(error.what());
  }
  return observatory::cli::failure_status;
}

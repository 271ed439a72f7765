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
  observatory run --all --serve -- redis-server
  observatory run --by process --label-commands -o build.html -- make -j8
)";

constexpr const char* report_examples = R"(Examples:
  observatory report dumps/ --by process
  observatory report http://127.0.0.1:9464 --seconds 5 -o five.html
  observatory report http://127.0.0.1:9464 --seconds 10 --profile
)";

constexpr const char* view_examples = R"(Examples:
  observatory view http://127.0.0.1:9464 http://127.0.0.1:9465
  observatory view 'prometheus+http://127.0.0.1:9090{job="api"}' --last 10m
)";

constexpr const char* diff_examples = R"(Examples:
  observatory diff --before-command 'main/app work.txt' --after-command 'branch/app work.txt' --fail-over 5%
  observatory diff --before main/ --after branch/ --format markdown

Exit status: 1 if the whole or a path is slower; 2 if a run failed, or --fail-over has too few runs ever to fail.
)";

constexpr const char* verb_examples = R"(Examples:
  observatory run --all -- make -j8
  observatory report dumps/ -o build.html
  observatory view http://127.0.0.1:9464
  observatory diff --before-command main/app --after-command branch/app

observatory VERB --help has a verb's options.
Exit status: 0; 1 for a regression; 2 for a wrong call or input. run gives its command's.
)";

constexpr const char* sources_help = R"(
A SOURCE is one of:
  a.json, a.json.gz, -                     a dump, or standard input
  dumps/                                   the dumps and black boxes in a folder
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

template <class Duration>
CLI::Option* add_duration(CLI::App& verb, const std::string& name, Duration& value, DurationRange range,
                          const char* help) {
  const auto read = [name, range, &value](const std::string& text) {
    const std::optional<milliseconds> given = detail::parse_duration(text);
    const bool valid = given && ((*given >= range.least && *given <= range.most) || (range.or_zero && text == "0"));
    if (!valid) throw Failure(name + " takes " + range.words + ", not " + server_detail::ascii::quoted(text) + '.');
    value = *given;
  };
  return verb.add_option_function<std::string>(name, read, help)->type_name("TIME");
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
  const auto add_header = [&read](const std::string& text) { read.headers.push_back(parse_header(text)); };
  verb.add_option("--header", "Send this to every server, such as 'X-Scope-OrgID: team-a'. It may repeat")
      ->type_name("'NAME: VALUE'")
      ->expected(1)
      ->take_all()
      ->each(add_header);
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
  add_report_options(*verb, call.output, call.by_process, call.recording.trace);
  verb->add_flag_callback(
      "--profile",
      [&call] {
        call.recording.profile = "all,functions";  // A program without the profiler says so.
        call.output.functions = true;
      },
      "Split self time, and sample its functions, its waits and the heap");
  CLI::Option* all = verb->add_flag("--all", call.all, "Profile every program, also those that lack Observatory");
  verb->add_flag("--serve{default}")
      ->description("Serve the command's live page too; --serve=ADDRESS says where")
      ->each([&call](const std::string& address) { call.preloading.address = address == "default" ? "" : address; })
      ->needs(all);
  verb->add_flag("--label-commands", call.recording.label_commands,
                 "Label each process with its command line, secrets included");
  add_duration(
      *verb, "--every", call.recording.every,
      {milliseconds(10), std::chrono::hours(24), "0, or a time from 10ms to 24h", true},
      "Have each process save what profiling found so often, in case it is killed. It starts a thread in each");
  verb->add_option("COMMAND", call.command, "After --: the command and its arguments")->type_name("");
  return verb->positionals_at_end()->footer(run_examples);
}

CLI::App* add_report(CLI::App& app, ReportCall& call) {
  CLI::App* verb = app.add_subcommand("report", "Add sources up, and write them in any format");
  verb->add_option("SOURCE", call.sources)->required()->type_name("");
  add_report_options(*verb, call.output, call.by_process, call.read.trace);
  add_window(*verb, call.read);
  verb->add_flag_callback(
          "--profile", [&call] { call.read.profile = call.output.functions = true; },
          "Have their profiling on for that time, with all that they link")
      ->needs("--seconds");
  add_read_options(*verb, call.read);
  return verb->footer(std::string(report_examples) + sources_help);
}

CLI::App* add_view(CLI::App& app, ViewCall& call) {
  CLI::App* verb =
      app.add_subcommand("view", "Serve the page on loopback, live for running programs and their black boxes");
  verb->add_option("SOURCE", call.sources)->required()->type_name("");
  verb->add_option("--port", call.port, "Default: a free one")->type_name("N");
  add_read_options(*verb, call.read);
  return verb->footer(std::string(view_examples) + sources_help);
}

void add_diff_inputs(CLI::App& verb, DiffCall& call) {
  TrialOptions& trials = call.trials;
  CLI::Option* command =
      verb.add_option("--before-command", trials.commands.before, "Run this and the next in a shell, many times each")
          ->type_name("COMMAND");
  CLI::Option* after_command = verb.add_option("--after-command", trials.commands.after)->type_name("COMMAND");
  command->needs(after_command);
  after_command->needs(command);
  verb.add_option("--runs", trials.runs, "How many times (default: as the noise needs)")
      ->type_name("N")
      ->check(CLI::Range(std::size_t{1}, Runs::most_per_side).description(""))
      ->needs(command);
  add_duration(verb, "--max-time", trials.max_time,
               {milliseconds(1), std::chrono::hours(24 * 7), "a time such as 90s or 10m"},
               "Start no more runs after so long (default: 5m, unless --runs is given)")
      ->needs(command);
  verb.add_option("--keep", trials.keep, "Save the dumps in its before/ and after/")
      ->type_name("FOLDER")
      ->needs(command);
  verb.add_flag("--profile", trials.profile, "Sample functions, to list those that grew")->needs(command);
  verb.add_option("--before", call.sources.before, "Or read runs: each dump, program or instance is one")
      ->type_name("SOURCE")
      ->excludes(command);
  verb.add_option("--after", call.sources.after)->type_name("SOURCE")->excludes(command);
  verb.add_flag("--allow-failed", trials.allow_failed, "Compare runs whose command failed too");
}

CLI::App* add_diff(CLI::App& app, DiffCall& call) {
  CLI::App* verb = app.add_subcommand("diff", "Say whether a change made a program slower, and where");
  add_diff_inputs(*verb, call);
  add_percentage(
      *verb, "--fail-over", call.compare.threshold, [](double percent) { return percent > 0; },
      "a percentage above 0, such as 3%", "The smallest change that counts (default: 3%)");
  add_percentage(
      *verb, "--ignore", call.compare.ignored, [](double percent) { return percent >= 0 && percent < 100; },
      "a percentage under 100, such as 1%",
      "Leave the smallest paths untested, up to this much of all time (default: 1%)");
  verb->add_flag("--per-call", call.compare.per_call,
                 "Test the time per call, for runs that did different amounts of work");
  CLI::Option* cpu = verb->add_flag_callback(
      "--cpu", [&call] { call.quantity = Quantity::computing; }, "Compare computing time; dumps need run --profile");
  verb->add_flag_callback(
          "--memory", [&call] { call.quantity = Quantity::bytes; },
          "Compare allocated bytes, and live ones of a sampled heap")
      ->excludes(cpu);
  verb->add_option_function<std::string>(
          "--by", [&call](const std::string& unit) { call.compare.by_name = unit == "name"; },
          "What has a row (default: path)")
      ->type_name("UNIT")
      ->check(CLI::IsMember({"path", "name"}));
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

void check_diff_inputs(const CLI::App& verb) {
  if (verb.count("--before-command") != 0) {
    if (verb.count("--seconds") != 0) throw Failure("--seconds needs the URL of a running program.");
  } else if (verb.count("--before") + verb.count("--after") == 0) {
    throw Failure("diff needs --before-command and --after-command, or --before and --after. See --help.");
  } else if (verb.count("--before") == 0 || verb.count("--after") == 0) {
    throw Failure(std::string(verb.count("--before") == 0 ? "--before" : "--after") + " is required. See --help.");
  }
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
    if (run.all) {
      run.recording.profile = "all";
      run.output.functions = true;
      // Profiling has started threads anyway, and Ctrl-C is how many programs end.
      if (verbs[0]->count("--every") == 0) run.recording.every = std::chrono::seconds(1);
    }
#ifdef OBSERVATORY_PRELOAD
    run.preloading.library = OBSERVATORY_PRELOAD;
#endif
    return run_verb(run);
  }
  // A server that hangs up is an error to report. `run` leaves this alone, since its command would inherit it.
  std::signal(SIGPIPE, SIG_IGN);
  check_span_options(*verbs[1], {&report.sources});
  check_span_options(*verbs[2], {&view.sources});
  check_span_options(*verbs[3], {&diff.sources.before, &diff.sources.after});
  if (verbs[1]->parsed()) return report_verb(report);
  if (verbs[2]->parsed()) view_verb(view);
  if (verbs[3]->parsed()) {
    check_diff_inputs(*verbs[3]);
    diff.is_gate = verbs[3]->count("--fail-over") != 0;
    return diff_verb(diff);
  }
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

#include "routes/exchange.h"

#include <observatory/report.h>
#include <observatory/zone.h>

#include <array>
#include <new>
#include <utility>

#include "http/gzip.h"
#include "http/http_error.h"
#include "http/responses.h"
#include "pprof/profile.h"
#include "process/guarded_snapshot.h"
#include "process/snapshot_check.h"
#include "prometheus/exposition.h"
#include "prometheus/protobuf_format.h"
#include "routes/page.h"
#include "routes/withheld_text.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr std::string_view internal_prefix = "/stats/internal/";
constexpr std::string_view assets_prefix = "/stats/internal/assets/";
constexpr std::array<std::string_view, 7> pprof_parameters{"seconds",   "filter", "thread", "since_start",
                                                           "functions", "type",   "profile"};
constexpr std::array<std::string_view, 7> json_parameters{"seconds", "filter", "thread", "since_start",
                                                          "trace",   "last",   "profile"};
constexpr std::array<std::string_view, 5> trace_parameters{"seconds", "filter", "thread", "last", "profile"};
constexpr std::array<std::string_view, 8> text_parameters{"seconds", "filter", "thread",    "since_start",
                                                          "format",  "hidden", "functions", "profile"};

[[noreturn]] void refuse_path(std::string_view path) {
  throw HttpError(404, "Nothing is at " + ascii::quoted(path) +
                           ". The routes are:\n"
                           "  /stats        the live page\n"
                           "  /stats.json   everything, as JSON\n"
                           "  /stats.txt    a text report\n"
                           "  /stats.pprof  the phase tree, for pprof\n"
                           "  /stats.trace  recent calls of every thread, for a trace viewer\n"
                           "  /metrics      for Prometheus\n"
                           "  /healthz      whether the server is up");
}

/// A callback's total does not start from zero, so a window can say nothing of one that was not read at its start.
void drop_callbacks_new_since(const Snapshot& earlier, Snapshot& later) {
  std::erase_if(later.metrics, [&earlier](const Metric& metric) {
    const bool is_callback = metric.series.size() == 1 && metric.series[0].id == 0;
    return is_callback && metric.type == MetricType::counter && earlier.find_metric(metric.name) == nullptr;
  });
}

std::string_view page_file_type(std::string_view file) noexcept {
  if (file.ends_with(".html")) return "text/html; charset=utf-8";
  if (file.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (file.ends_with(".css")) return "text/css; charset=utf-8";
  return plain_text_type;
}

}  // namespace

Exchange::Exchange(std::shared_ptr<const RouteContext> context, const Request& request) noexcept
    : context_(std::move(context)), gzip_(accepts_gzip(request.accept_encoding)) {
  try {
    if (request.method != "GET" && request.method != "HEAD") throw HttpError(405, "Only GET and HEAD are served.");
    check_site(request);
    if (std::string_view target = request.target; ascii::take_until(target, '?') == "/healthz") {
      route_ = Route::health;
      response_ = content_response(plain_text_type, "ok\n");
      return;
    }
    check_access(context_->access, request);
    if (parse_path(request.target) == "/metrics") {
      if (context_->others) throw HttpError(404, "This is a viewer. Scrape the programs themselves.");
      // A scrape job may be shared with other programs, and send them parameters of their own.
      route_ = Route::metrics;
      for (std::string& name : parameter_values(request.target, "name[]")) wanted_names_.insert(std::move(name));
      protobuf_ = context_->prometheus.native_histograms && wanted_names_.empty() && prefers_protobuf(request.accept);
    } else {
      target_ = parse_target(request.target);
      if (context_->others) choose_source();
      route();
      if (!response_) is_trusted_ = is_trusted(context_->access, request);
      if (profiles()) prepare_to_profile();
    }
  } catch (...) {
    response_ = current_exception_response();
  }
}

void Exchange::choose_source() {
  if (const auto given = target_.query.extract("source")) {
    source_ = ascii::number<std::size_t>(given.mapped());
    if (!source_ || *source_ >= context_->others->size()) {
      throw HttpError(400, R"(Parameter "source" must be an index in "sources" of /stats.json.)");
    }
  }
  history_ = context_->others->history(source_);
}

void Exchange::route() {
  const std::string_view path = target_.path;
  if (path == "/" || path == "/stats/") {
    response_ = redirect_response(path == "/" ? "stats" : "../stats");
  } else if (path == "/stats" || path.starts_with(assets_prefix)) {
    const std::string_view file = path == "/stats" ? "index.html" : path.substr(assets_prefix.size());
    const auto content = page_file(file);
    if (!content) refuse_path(path);
    answer_encoded(page_file_type(file), gzip_ ? gzip_compress_constant(*content) : std::string(*content));
    if (response_ && is_content_addressed(file)) allow_caching(*response_);
  } else if (path.starts_with(internal_prefix) && !history_) {
    // This is how the page asks whether there is one, and a 404 would be an error in the browser's console.
    if (path != "/stats/internal/timeline") throw HttpError(404, "This server keeps no history.");
    answer(json_type, "");
  } else if (path.starts_with(internal_prefix)) {
    route_ = Route::history;
  } else {
    route_to_report(path);
  }
}

void Exchange::route_to_report(std::string_view path) {
  if (path == "/stats.pprof") {
    route_ = Route::pprof;
    parameters_ = parse_parameters(target_.query, pprof_parameters);
  } else if (path == "/stats.json") {
    route_ = Route::report;
    parameters_ = parse_parameters(target_.query, json_parameters);
    parameters_.format = Format::json;
    if (parameters_.last_ns && !parameters_.trace) {
      throw HttpError(400, R"(Parameter "last" limits the trace, so it needs trace=1. For a window, use "seconds".)");
    }
  } else if (path == "/stats.trace") {
    route_ = Route::report;
    parameters_ = parse_parameters(target_.query, trace_parameters);
    parameters_.format = Format::trace;
    parameters_.trace = true;
  } else if (path == "/stats.txt") {
    route_ = Route::report;
    parameters_ = parse_parameters(target_.query, text_parameters);
    if (parameters_.functions && !has_format(Format::folded)) {
      throw HttpError(400, R"(Parameter "functions" needs format=folded. The tree always lists them.)");
    }
  } else {
    refuse_path(path);
  }
  if (parameters_.functions && parameters_.thread) {
    throw HttpError(400, R"(Parameter "functions" cannot go with "thread": functions are not kept by thread.)");
  }
}

void Exchange::prepare_to_profile() {
  if (context_->others) {
    throw HttpError(400,
                    "This is a viewer. Ask the programs themselves: observatory report URL --seconds 10 --profile");
  }
  check_may_profile(context_->access, is_trusted_);
  const bool samples = parameters_.profile->all || parameters_.profile->named.functions;
  const bool may_leave_them_out = route_ == Route::pprof || has_format(Format::folded);
  if (samples && may_leave_them_out && !parameters_.thread && !target_.query.contains("functions")) {
    parameters_.functions = true;
  }
}

void Exchange::step() noexcept {
  try {
    if (protobuf_) {
      answer(protobuf_type, scrape_as_protobuf(context_->prometheus, context_->stopped));
    } else if (route_ == Route::metrics) {
      answer("text/plain; version=0.0.4; charset=utf-8",
             scrape(context_->prometheus, wanted_names_, context_->stopped));
    } else if (route_ == Route::history) {
      answer_from_history();
    } else if (window().count() == 0) {
      answer_with_report(take_snapshot());
    } else if (!earlier_) {
      if (profiles()) held_profile_.emplace(*parameters_.profile);
      earlier_ = take_snapshot();
    } else {
      answer_with_report(close_window());
    }
  } catch (...) {
    response_ = current_exception_response();
    held_profile_.reset();
  }
}

Snapshot Exchange::close_window() {
  Snapshot later = take_snapshot();
  if (held_profile_) held_profile_->explain(*earlier_, later);
  held_profile_.reset();
  return throw_if_failed(later - *std::exchange(earlier_, std::nullopt));
}

bool Exchange::has_format(Format format) const noexcept {
  return route_ == Route::report && format == parameters_.format;
}

Snapshot Exchange::take_snapshot() const {
  const bool opens_window = window().count() != 0 && !earlier_;
  const bool shows_all = has_format(Format::json) || has_format(Format::tree);
  // A difference takes threads, the slowest runs and the trace from its later side.
  const SnapshotOptions options{.since_start = parameters_.since_start || window().count() != 0,
                                .thread = parameters_.thread,
                                .slowest = shows_all && !opens_window,
                                .trace = parameters_.trace && !opens_window,
                                .trace_last_ns = parameters_.last_ns.value_or(UINT64_MAX),
                                .functions = shows_all || parameters_.functions,
                                .metrics = shows_all,
                                .threads = !opens_window};
  Snapshot taken = context_->others ? throw_if_failed(context_->others->snapshot(source_, options))
                                    : guarded_snapshot(options, context_->stopped);
  if (parameters_.thread && taken.threads.empty()) {
    throw HttpError(404,
                    "Parameter \"thread\" names no live thread that has recorded anything. /stats.json lists them.");
  }
  if (!shows_all || context_->others) return taken;
  if (earlier_) drop_callbacks_new_since(*earlier_, taken);
  const std::size_t summed_problems = taken.problems.size();
  add_export_problems(taken, context_->prometheus);
  add_host_metrics(taken, context_->prometheus, context_->stopped);
  // An export's problems are a state and not a sum, so the later side's stand.
  if (opens_window) taken.problems.resize(summed_problems);
  return taken;
}

void Exchange::answer_with_report(Snapshot shown) {
  if (!is_trusted_) withhold_text(shown, context_->others != nullptr);
  route_ == Route::pprof ? answer_with_profile(shown) : answer_with_text(shown);
  if (!is_trusted_ && response_) response_->headers.emplace_back("Observatory-Withheld", "text");
}

void Exchange::answer_with_profile(const Snapshot& shown) {
  const WithFunctions functions{parameters_.functions};
  answer("application/octet-stream",
         parameters_.filter.empty()
             ? pprof_profile(shown, functions, parameters_.sample_type)
             : pprof_profile(throw_if_failed(filtered(shown, parameters_.filter)), functions, parameters_.sample_type));
}

void Exchange::answer_with_text(const Snapshot& shown) {
  const Format format = parameters_.format;
  Zone zone;
  const std::string_view text =
      report(shown, zone, {format, parameters_.filter, parameters_.hidden, parameters_.functions});
  const bool may_be_empty = format == Format::nvp || format == Format::folded;
  if (text.empty() && !may_be_empty) throw std::bad_alloc();
  std::string body(text);
  if (has_format(Format::json) && context_->others) {
    body.insert(body.rfind('}'), R"(,"sources":)" + context_->others->sources_json(is_trusted_));
  }
  answer(format == Format::json || format == Format::trace ? json_type : plain_text_type, std::move(body));
}

void Exchange::answer_from_history() {
  const std::string_view name = std::string_view(target_.path).substr(internal_prefix.size());
  const Query& query = target_.query;
  const std::uint64_t since_ms = query.contains("since") ? milliseconds_parameter(query, "since") : 0;
  if (name == "timeline") return answer(json_type, history_->timeline_json(since_ms));
  if (name == "trends") return answer(json_type, history_->trends_json(ids_parameter(query), since_ms));
  if (name == "durations") return answer(json_type, history_->durations_json(ids_parameter(query), since_ms));
  if (name != "at") refuse_path(target_.path);
  const bool after = query.contains("after");
  std::optional<Snapshot> then = history_->at(milliseconds_parameter(query, after ? "after" : "before"), after);
  if (!then) throw HttpError(404, "The history is empty: one sample needs more than ServerOptions::history_bytes.");
  parameters_.format = Format::json;
  answer_with_report(std::move(*then));
}

void Exchange::answer(std::string_view content_type, std::string body) {
  answer_encoded(content_type, gzip_ ? gzip_compress(body) : std::move(body));
}

void Exchange::answer_encoded(std::string_view content_type, std::string body) {
  Response made = content_response(content_type, std::move(body));
  made.headers.emplace_back("Vary", "Accept-Encoding");
  if (gzip_) made.headers.emplace_back("Content-Encoding", "gzip");
  response_ = std::move(made);
}

}  // namespace observatory::server_detail

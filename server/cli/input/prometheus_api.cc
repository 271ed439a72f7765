#include "input/prometheus_api.h"

#include <cmath>

#include "base/utf8.h"
#include "format/json_cursor.h"
#include "format/quantity.h"
#include "input/http_client.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

using detail::JsonCursor;

/// Prometheus's own default limit for a query.
constexpr std::chrono::seconds query_patience{120};

bool is_time(double unix_seconds) noexcept { return std::abs(unix_seconds) <= 1e12; }

std::string shortened(std::string_view text) { return std::string(detail::CleanText(text).view()); }

std::string describe_query_error(const JsonCursor& reply) {
  const std::string type = reply.text_if_set("errorType");
  const std::string text =
      "Prometheus refused the query (" + shortened(type) + "): " + shortened(reply["error"].text()) + '.';
  if (type == "bad_data") return text + " Check the selector and --until.";
  return type == "execution" || type == "timeout" ? text + " Narrow the selector, or shorten --last." : text;
}

/// A time as a number, and a value as a string.
QueryPoint read_query_point(const JsonCursor& at) {
  const std::vector<double> pair = at.elements([](const JsonCursor& part) {
    return part.is_string() ? server_detail::ascii::decimal(part.text()).value_or(NAN) : part.real();
  });
  if (pair.size() != 2 || !is_time(pair[0])) at.fail("is no sample");
  return {std::llround(pair[0] * 1e3), pair[1]};
}

QuerySeries read_query_series(const JsonCursor& at) {
  const auto labels = at["metric"].members([](const JsonCursor& one) { return std::pair(one.key(), one.text()); });
  const std::optional<JsonCursor> range = at.find("values");
  std::vector<QueryPoint> points =
      range ? range->elements(read_query_point) : std::vector{read_query_point(at["value"])};
  std::erase_if(points, [](const QueryPoint& point) { return !std::isfinite(point.value); });
  return {{labels.begin(), labels.end()}, std::move(points)};
}

}  // namespace

std::string label_in(const QueryLabels& labels, const std::string& name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

PrometheusApi::PrometheusApi(const Source& source, const ReadOptions& options)
    : source_(source), timeout_(options.timeout), headers_(options.headers) {
  const std::vector<QuerySeries> now = ask("vector(time())", options.until, {});
  if (now.size() != 1 || !is_time(now[0].points[0].value)) throw Failure(source.name, "It gave no valid time.");
  unix_ms_ = std::llround(now[0].points[0].value * 1e3) - source.offset.count();
}

std::vector<QuerySample> PrometheusApi::query(const std::string& expression) {
  std::vector<QuerySample> samples;
  for (QuerySeries& one : query_samples(expression)) samples.push_back({std::move(one.labels), one.points[0].value});
  return samples;
}

std::vector<QuerySeries> PrometheusApi::query_samples(const std::string& expression) {
  return ask(expression, detail::exact_number(static_cast<double>(unix_ms_) / 1e3), query_patience);
}

std::vector<QuerySeries> PrometheusApi::ask(const std::string& expression, const std::string& time,
                                            std::chrono::seconds patience) {
  Fields fields{{"query", expression}};
  if (!time.empty()) fields.emplace("time", time);
  // So that it gives up, and says why, before this side does.
  if (patience.count() != 0) fields.emplace("timeout", std::to_string(patience.count()) + 's');
  const HttpReply reply = call_server(source_, {.route = "/api/v1/query",
                                                .fields = std::move(fields),
                                                .as_form = true,
                                                .token_variable = "OBSERVATORY_PROMETHEUS_TOKEN",
                                                .user_variable = "OBSERVATORY_PROMETHEUS_USER",
                                                .timeout = timeout_,
                                                .expected_wait = patience,
                                                .headers = headers_});
  try {
    const detail::JsonText document(reply.body);
    const JsonCursor top(document);
    if (top["status"].text() != "success") throw Failure(source_.name, describe_query_error(top));
    // A cluster of VictoriaMetrics says this in place of a warning.
    if (top.flag("isPartial")) warnings_.insert("some of its storage nodes did not answer");
    if (const auto listed = top.find("warnings")) {
      for (std::string& text : listed->elements([](const JsonCursor& one) { return shortened(one.text()); })) {
        warnings_.insert(std::move(text));
      }
    }
    std::vector<QuerySeries> all = top["data"]["result"].elements(read_query_series);
    std::erase_if(all, [](const QuerySeries& series) { return series.points.empty(); });
    return all;
  } catch (const detail::BadDump&) {
    throw Failure(source_.name, "For /api/v1/query it did not answer as Prometheus does, but with " + reply.summary());
  }
}

}  // namespace observatory::cli

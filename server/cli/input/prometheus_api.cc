#include "input/prometheus_api.h"

#include <cmath>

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

std::string shortened(std::string_view text) { return std::string(detail::CleanText(text).view()); }

std::string describe_query_error(const JsonCursor& reply) {
  const std::string type = reply.text_if_set("errorType");
  const std::string text =
      "Prometheus refused the query (" + shortened(type) + "): " + shortened(reply["error"].text()) + '.';
  if (type == "bad_data") return text + " Check the selector and --until.";
  return type == "execution" || type == "timeout" ? text + " Narrow the selector, or shorten --last." : text;
}

QuerySample read_query_sample(const JsonCursor& at) {
  const auto labels = at["metric"].members([](const JsonCursor& one) { return std::pair(one.key(), one.text()); });
  // The time, and the value as a string.
  const std::vector<std::string> pair = at["value"].elements([](const JsonCursor& part) {
    const auto* text = part.get_if<std::string>();
    return text == nullptr ? std::string() : *text;
  });
  if (pair.size() != 2) at.fail("is no sample");
  return {{labels.begin(), labels.end()}, server_detail::ascii::decimal(pair[1]).value_or(NAN)};
}

}  // namespace

PrometheusApi::PrometheusApi(const Source& source, const ReadOptions& options)
    : source_(source), timeout_(options.timeout) {
  const std::vector<QuerySample> now = ask("vector(time())", options.until, {});
  constexpr double latest_seconds = 1e12;
  if (now.size() != 1 || std::abs(now[0].value) > latest_seconds) throw Failure(source.name, "It gave no valid time.");
  unix_ms_ = std::llround(now[0].value * 1e3) - source.offset.count();
}

std::vector<QuerySample> PrometheusApi::query(const std::string& expression) {
  return ask(expression, detail::exact_number(static_cast<double>(unix_ms_) / 1e3), query_patience);
}

std::vector<QuerySample> PrometheusApi::ask(const std::string& expression, const std::string& time,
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
                                                .expected_wait = patience});
  try {
    const detail::JsonNode document = detail::parse_json(reply.body);
    const JsonCursor top(document);
    if (top["status"].text() != "success") throw Failure(source_.name, describe_query_error(top));
    if (const auto listed = top.find("warnings")) {
      for (std::string& text : listed->elements([](const JsonCursor& one) { return shortened(one.text()); })) {
        warnings_.insert(std::move(text));
      }
    }
    std::vector<QuerySample> samples = top["data"]["result"].elements(read_query_sample);
    std::erase_if(samples, [](const QuerySample& sample) { return !std::isfinite(sample.value); });
    return samples;
  } catch (const detail::BadDump&) {
    throw Failure(source_.name, "For /api/v1/query it did not answer as Prometheus does, but with " + reply.summary());
  }
}

}  // namespace observatory::cli

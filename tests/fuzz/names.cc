#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/utf8.h"
#include "http/target.h"
#include "prometheus/spelling.h"
#include "targets.h"

namespace fuzz {
namespace {

/// By nlohmann's decoder, which shares no code with the project's.
bool is_utf8_without_nul(std::string_view text) {
  using Handler = nlohmann::json::error_handler_t;
  const nlohmann::json value = std::string(text);
  return text.find('\0') == std::string_view::npos &&
         value.dump(-1, ' ', false, Handler::ignore) == value.dump(-1, ' ', false, Handler::replace);
}

bool is_prometheus_name(std::string_view name, std::string_view also = "") {
  const auto legal = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           also.find(c) != std::string_view::npos;
  };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::all_of(name.begin(), name.end(), legal);
}

void check_repair(std::string_view input, const std::string& repaired) {
  require(is_utf8_without_nul(repaired), "repaired text is UTF-8");
  require(is_utf8_without_nul(input) == (repaired == input), "only broken text changes");
  for (const std::size_t limit : {input.size() / 2, observatory::detail::max_name_bytes, 3 * input.size()}) {
    std::vector<char> buffer(limit);
    const std::string_view clean = observatory::detail::clean_into(buffer, input);
    require(repaired.starts_with(clean), "a bounded repair starts as the unbounded one does");
    const bool whole = clean.size() == repaired.size();
    require(whole || (repaired[clean.size()] & 0xc0) != 0x80, "a cut is at a character boundary");
    require(whole || (repaired.size() > limit && clean.size() + 4 > limit), "a cut keeps what fits");
  }
}

void check_spelling(std::string_view input) {
  namespace server_detail = observatory::server_detail;
  require(is_prometheus_name(server_detail::sanitize_name(input)), "a name is legal");
  require(!is_prometheus_name(input) || server_detail::sanitize_name(input) == input, "a legal name stays");
  require(is_prometheus_name(server_detail::sanitize_metric_name(input), ":"), "a host's name is legal");
  const std::string label = server_detail::sanitize_label_name(input);
  require(is_prometheus_name(label) && !label.starts_with("__"), "a label's name is legal");

  const std::size_t cut = input.size() % 4;
  const observatory::Metric counter{.name = std::string(input.substr(cut)),
                                    .unit = static_cast<observatory::Unit>(input.size() % 3)};
  const std::string exported = server_detail::exported_name(counter, input.substr(0, cut));
  require(is_prometheus_name(exported) && exported.ends_with("_total"), "a counter's name is legal");

  std::string step;
  server_detail::append_path_step(step, input);
  require(step.find('/') == std::string::npos, "a step has no separator");
  require(step.find('?') != std::string::npos || server_detail::parse_target(step).path == input,
          "a step can be read back");
}

void check_help(std::string_view input, const std::string& repaired) {
  const std::string line = observatory::server_detail::help_line(input, "name");
  std::string read;
  for (std::size_t i = 0; i < line.size(); ++i) {
    require(line[i] != '\n', "help is one line");
    const bool escape = line[i] == '\\';
    if (escape) require(++i < line.size() && (line[i] == 'n' || line[i] == '\\'), "help has only the two escapes");
    read += escape && line[i] == 'n' ? '\n' : line[i];
  }
  const bool blank = input.find_first_not_of(" \t") == std::string_view::npos;
  require(read == (blank ? "name" : repaired), "help can be read back");
}

}  // namespace

void names(std::string_view input) {
  std::string repaired(input);
  observatory::detail::repair_utf8(repaired);
  check_repair(input, repaired);
  check_spelling(input);
  check_help(input, repaired);
}

}  // namespace fuzz

#include "input/source.h"

#include <algorithm>
#include <filesystem>

#include "base/duration_text.h"
#include "http/address.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

namespace ascii = server_detail::ascii;

constexpr std::string_view fleet_scheme = "prometheus+";

void parse_url(Source& source, std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  const std::string_view scheme = scheme_end == std::string_view::npos ? "http" : url.substr(0, scheme_end);
  if (scheme_end != std::string_view::npos) url.remove_prefix(scheme_end + 3);
  url = url.substr(0, url.find('#'));
  const std::string_view authority = url.substr(0, url.find_first_of("/?"));
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    throw Failure(url.substr(at + 1),
                  "A password in a URL is shown to other users. Put it in the environment: see --help.");
  }
  if (scheme != "http" && scheme != "https") throw Failure(source.name, "A URL must start with http:// or https://.");
  const auto address = server_detail::parse_address(authority);
  if (!address || address->host.empty()) throw Failure(source.name, "It has no valid host and port.");
  std::string_view path = url.substr(authority.size());
  if (path.find('?') != std::string_view::npos) {
    throw Failure(source.name, "A URL takes no query here. Use --seconds, --filter or --last.");
  }
  if (std::ranges::any_of(path, [](char c) { return c == ' ' || ascii::is_control(c); })) {
    throw Failure(source.name, "Its path has a space or a control character.");
  }
  while (path.ends_with('/')) path.remove_suffix(1);
  // Any route of a program stands for the program.
  for (const std::string_view route :
       {"/stats", "/stats.json", "/stats.txt", "/stats.pprof", "/stats.trace", "/metrics"}) {
    if (source.kind != Source::Kind::program || !path.ends_with(route)) continue;
    path.remove_suffix(route.size());
    break;
  }
  source.origin = std::string(scheme) + "://" + server_detail::address_text(*address);
  source.prefix = path;
}

void parse_fleet(Source& source, std::string_view text) {
  const std::size_t open = std::min(text.find('{'), text.size());
  parse_url(source, ascii::trimmed(text.substr(0, open)));
  source.selector = "{}";
  if (open == text.size()) return;
  const std::size_t close = text.rfind('}');
  if (close == std::string_view::npos || close < open) throw Failure(source.name, "Its selector has no closing brace.");
  source.selector = text.substr(open, close + 1 - open);
  std::string_view rest = ascii::trimmed(text.substr(close + 1));
  if (rest.empty()) return;
  const bool is_offset = ascii::take_until(rest, ' ') == "offset";
  const auto offset = detail::parse_duration(ascii::trimmed(rest));
  if (!is_offset || !offset) throw Failure(source.name, "Only an offset may follow the selector, such as: offset 1d");
  source.offset = *offset;
}

bool is_host_and_port(std::string_view text) {
  const auto address = server_detail::parse_address(text.substr(0, text.find('/')));
  return address && address->port;
}

}  // namespace

Header parse_header(const std::string& text) {
  std::string_view rest = text;
  const std::string_view name = ascii::take_until(rest, ':');
  const std::string_view value = ascii::trimmed(rest);
  if (!ascii::is_token(name) || value.empty() || std::ranges::any_of(value, ascii::is_control)) {
    throw Failure("--header takes a name, a colon and a value on one line, such as 'X-Scope-OrgID: team-a'.");
  }
  return {std::string(name), std::string(value)};
}

Source parse_source(const std::string& text) {
  Source source{.name = text};
  std::error_code ignored;
  if (text.empty()) throw Failure("A source is empty. Name a dump, a folder, a URL or -.");
  if (text == "-") return source;
  if (const auto status = std::filesystem::status(text, ignored); std::filesystem::exists(status)) {
    if (std::filesystem::is_directory(status)) source.kind = Source::Kind::folder;
  } else if (text.starts_with(fleet_scheme)) {
    source.kind = Source::Kind::fleet;
    parse_fleet(source, std::string_view(text).substr(fleet_scheme.size()));
  } else if (text.starts_with("unix:")) {
    source.kind = Source::Kind::program;
    source.origin = text;
  } else if (text.find("://") != std::string::npos || is_host_and_port(text)) {
    source.kind = Source::Kind::program;
    parse_url(source, text);
  }
  return source;
}

}  // namespace observatory::cli

#include "routes/access.h"

#include <algorithm>
#include <string_view>

#include "http/address.h"
#include "http/http_error.h"
#include "platform/peer_user.h"
#include "platform/process_facts.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

/// Empty if `text` is not base64.
std::string decode_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  while (text.ends_with('=')) text.remove_suffix(1);
  std::string decoded;
  std::size_t bits = 0;
  unsigned held = 0;
  for (const char c : text) {
    const std::size_t digit = digits.find(c);
    if (digit == std::string_view::npos) return {};
    bits = (bits << 6U | digit) & 0xffffU;
    held += 6;
    if (held < 8) continue;
    held -= 8;
    decoded += static_cast<char>(bits >> held);
  }
  return decoded;
}

std::string offered_token(std::string_view authorization) {
  authorization = ascii::trimmed(authorization);
  const std::string_view scheme = ascii::take_until(authorization, ' ');
  const std::string_view credentials = ascii::trimmed(authorization);
  if (ascii::equals_ignore_case(scheme, "Bearer")) return std::string(credentials);
  if (!ascii::equals_ignore_case(scheme, "Basic")) return {};
  const std::string user_and_password = decode_base64(credentials);
  std::string_view password = user_and_password;
  ascii::take_until(password, ':');
  return std::string(password);
}

/// Its time depends on the length of `offered` alone. The volatile keeps the compiler from leaving the loop early.
bool constant_time_equals(std::string_view offered, std::string_view token) noexcept {
  volatile std::size_t difference = offered.size() ^ token.size();
  for (std::size_t i = 0; i < offered.size(); ++i) {
    difference = difference | static_cast<unsigned char>(offered[i] ^ token[i % token.size()]);
  }
  return difference == 0;
}

bool is_known_host(const Access& access, std::string_view header) {
  const auto asked = parse_address(header);
  if (!asked) return false;
  const auto is_asked = [&](const std::string& entry) {
    const auto listed = parse_address(entry);
    return ascii::equals_ignore_case(listed ? listed->host : entry, asked->host);  // A bare IPv6 address won't parse.
  };
  return is_loopback(asked->host) || std::any_of(access.allowed_hosts.begin(), access.allowed_hosts.end(), is_asked);
}

}  // namespace

std::string effective_token(const ServerOptions& options) {
  if (options.token) return *options.token;
  const char* token = environment_variable("OBSERVATORY_TOKEN");
  return token == nullptr ? "" : token;
}

std::vector<std::string> effective_allowed_hosts(const ServerOptions& options) {
  const char* listed = environment_variable("OBSERVATORY_ALLOWED_HOSTS");
  if (!options.allowed_hosts.empty() || listed == nullptr) return options.allowed_hosts;
  std::vector<std::string> hosts;
  for (std::string_view rest = listed; !rest.empty();) {
    const std::string_view host = ascii::trimmed(ascii::take_until(rest, ','));
    if (!host.empty()) hosts.emplace_back(host);
  }
  return hosts;
}

void check_access(const Access& access, const Request& request) {
  if (!access.token.empty()) {
    if (constant_time_equals(offered_token(request.authorization), access.token)) return;
    throw HttpError(401, "This server wants its token, as a Bearer token or as the password with any user name.");
  }
  // A browser always sends Host, so a request without one is not DNS rebinding.
  if (access.any_host || request.host.empty() || is_known_host(access, request.host)) return;
  throw HttpError(
      403, "Host " + ascii::quoted(request.host) +
               " is not served. Add it to ServerOptions::allowed_hosts or OBSERVATORY_ALLOWED_HOSTS, or set a token.");
}

void check_site(const Request& request) {
  std::string_view target = request.target;
  const std::string_view path = ascii::take_until(target, '?');
  const bool navigates = request.sec_fetch_mode == "navigate";
  const bool opens_page = navigates && (path == "/" || path == "/stats" || path == "/stats/");
  // Every port of localhost is the same site.
  if ((request.sec_fetch_site == "cross-site" && !opens_page) ||
      (request.sec_fetch_site == "same-site" && !navigates)) {
    throw HttpError(403, "A page of another site made this request. To open this address, enter it yourself.");
  }
}

bool is_trusted(const Access& access, const Request& request) {
  return !access.token.empty() || access.trusts_everyone || is_own_user_or_root(request.client, request.server);
}

void check_may_profile(const Access& access, bool is_trusted) {
  if (!access.allows_profiling) {
    throw HttpError(403, "This program allows no profiling on request: its ServerOptions::allow_profiling is false.");
  }
  if (is_trusted) return;
  throw HttpError(403,
                  "Only the program's own user and root may switch profiling on. Ask as one of them, or start the "
                  "program with OBSERVATORY_TOKEN and give that token.");
}

}  // namespace observatory::server_detail

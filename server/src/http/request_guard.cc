#include "http/request_guard.h"

#include <algorithm>
#include <utility>

#include "http/http_error.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr const char* not_http = "This is not an HTTP/1.1 request. The port speaks plain HTTP, without TLS.";

bool is_token_character(char c) noexcept {
  const char folded = ascii::lower(c);
  return (folded >= 'a' && folded <= 'z') || (c >= '0' && c <= '9') ||
         std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
}

bool is_token(std::string_view text) noexcept {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_token_character);
}

bool lists_close(std::string_view options) noexcept {
  while (!options.empty()) {
    if (ascii::equals_ignore_case(ascii::trimmed(ascii::take_until(options, ',')), "close")) return true;
  }
  return false;
}

[[noreturn]] void refuse_body() { throw HttpError(413, "A request must not have a body."); }

}  // namespace

std::optional<RequestHead> RequestGuard::next() {
  for (std::size_t end = 0; (end = buffer_.find('\n', at_.searched)) != std::string::npos;) {
    std::string_view line = std::string_view(buffer_).substr(at_.line_start, end - at_.line_start);
    at_.line_start = at_.searched = end + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) {
      if (at_.in_headers) return finish();
    } else if (at_.in_headers) {
      read_header(line);
    } else {
      read_request_line(line);
    }
  }
  at_.searched = buffer_.size();
  check_unfinished();
  return std::nullopt;
}

void RequestGuard::check_unfinished() const {
  // Another protocol may never send a line end, so its first byte has to give it away.
  if (!at_.in_headers && at_.line_start < buffer_.size()) {
    const char first = buffer_[at_.line_start];
    if (first != '\r' && !is_token_character(first)) throw HttpError(400, not_http);
  }
  if (room() == 0) throw HttpError(at_.in_headers ? 431 : 414, "The request's line and headers are over 16 KiB.");
}

void RequestGuard::read_request_line(std::string_view line) {
  const std::string_view method = ascii::take_until(line, ' ');
  const std::string_view target = ascii::take_until(line, ' ');
  at_.head.request.method = method;
  if (!is_token(method) || (line != "HTTP/1.1" && line != "HTTP/1.0")) throw HttpError(400, not_http);
  if (method != "GET" && method != "HEAD") throw HttpError(405, "Only GET and HEAD are served.");
  read_target(target);
  at_.head.keep_alive = at_.needs_host = line == "HTTP/1.1";
  at_.in_headers = true;
}

void RequestGuard::read_target(std::string_view target) {
  if (std::any_of(target.begin(), target.end(), ascii::is_control)) {
    throw HttpError(400, "The request's target has a control character.");
  }
  Request& request = at_.head.request;
  // A proxy may send the whole URL, whose host then overrides the header.
  if (constexpr std::string_view scheme = "http://"; ascii::equals_ignore_case(target.substr(0, 7), scheme)) {
    target.remove_prefix(scheme.size());
    request.host = target.substr(0, target.find_first_of("/?"));
    target.remove_prefix(request.host.size());
    if (!target.starts_with('/')) request.target = '/';
    at_.host_from_target = !request.host.empty();
  }
  request.target += target;
  if (!request.target.starts_with('/')) throw HttpError(400, "The request's target must start with a slash.");
}

void RequestGuard::read_header(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view name = line.substr(0, colon);
  if (colon == std::string_view::npos || !is_token(name) ||
      std::any_of(line.begin(), line.end(), [](char c) { return c != '\t' && ascii::is_control(c); })) {
    throw HttpError(400, "Header " + ascii::quoted(name) + " is malformed.");
  }
  const std::string_view value = ascii::trimmed(line.substr(colon + 1));
  const auto is = [name](std::string_view known) { return ascii::equals_ignore_case(name, known); };
  Request& request = at_.head.request;
  if (is("Host")) {
    if (std::exchange(at_.has_host, true)) throw HttpError(400, "Header \"Host\" is given twice.");
    if (!at_.host_from_target) request.host = value;
  } else if (is("Authorization")) {
    if (!request.authorization.empty()) throw HttpError(400, "Header \"Authorization\" is given twice.");
    request.authorization = value;
  } else if (is("Accept-Encoding")) {
    request.accept_encoding.append(request.accept_encoding.empty() ? "" : ",").append(value);
  } else if (is("Connection")) {
    if (lists_close(value)) at_.head.keep_alive = false;
  } else if (is("Transfer-Encoding") || (is("Content-Length") && ascii::number<unsigned>(value) != 0U)) {
    refuse_body();
  }
}

RequestHead RequestGuard::finish() {
  if (at_.needs_host && !at_.has_host) throw HttpError(400, "An HTTP/1.1 request needs a Host header.");
  buffer_.erase(0, at_.line_start);
  return std::exchange(at_, {}).head;
}

}  // namespace observatory::server_detail

#include "http/request_guard.h"

#include <algorithm>
#include <utility>

#include "http/http_error.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr const char* not_http = "This is not an HTTP/1.1 request. The port speaks plain HTTP, without TLS.";

}  // namespace

std::optional<RequestHead> RequestGuard::next() {
  for (std::size_t end = 0; (end = buffer_.find('\n', progress_.searched)) != std::string::npos;) {
    std::string_view line = std::string_view(buffer_).substr(progress_.line_start, end - progress_.line_start);
    progress_.line_start = progress_.searched = end + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) {
      if (progress_.in_headers) return finish();
    } else if (progress_.in_headers) {
      check_header(line);
      progress_.lines.add_header(line);
    } else {
      progress_.is_head = line.substr(0, line.find(' ')) == "HEAD";
      progress_.lines.set_request_line(line);
      check_request_line();
      progress_.in_headers = true;
    }
  }
  progress_.searched = buffer_.size();
  check_unfinished();
  return std::nullopt;
}

void RequestGuard::check_unfinished() const {
  // Another protocol may never send a line end, so its first byte has to give it away.
  if (!progress_.in_headers && progress_.line_start < buffer_.size()) {
    const char first = buffer_[progress_.line_start];
    if (first != '\r' && !ascii::is_token_character(first)) throw HttpError(400, not_http);
  }
  if (room() == 0) throw HttpError(progress_.in_headers ? 431 : 414, "The request's line and headers are over 16 KiB.");
}

void RequestGuard::check_request_line() const {
  const ParsedHead parsed = progress_.lines.parse();
  // cpp-httplib rejects a method that it does not know as it would a malformed line, but that one is a 405.
  if (!ascii::is_token(parsed.method) || (parsed.version != "HTTP/1.1" && parsed.version != "HTTP/1.0")) {
    throw HttpError(400, not_http);
  }
  if (parsed.method != "GET" && parsed.method != "HEAD") throw HttpError(405, "Only GET and HEAD are served.");
  if (std::any_of(parsed.target.begin(), parsed.target.end(), ascii::is_control)) {
    throw HttpError(400, "The request's target has a control character.");
  }
  if (!parsed.target.starts_with('/') && !is_absolute_form(parsed.target)) {
    throw HttpError(400, "The request's target must start with a slash.");
  }
}

// cpp-httplib 0.11 skips a malformed line, which a proxy in front may have read as announcing a body.
void RequestGuard::check_header(std::string_view line) {
  std::string_view rest = line;
  const std::string_view name = ascii::take_until(rest, ':');
  if (name == line || !ascii::is_token(name) ||
      std::any_of(line.begin(), line.end(), [](char c) { return c != '\t' && ascii::is_control(c); })) {
    throw HttpError(400, "Header " + ascii::quoted(name) + " is malformed.");
  }
  const std::string_view value = ascii::trimmed(rest);
  const auto is = [name](std::string_view known) { return ascii::equals_ignore_case(name, known); };
  if (is("Transfer-Encoding") || (is("Content-Length") && ascii::number<unsigned>(value) != 0U)) {
    throw HttpError(413, "A request must not have a body.");
  }
  if (is("Host") && std::exchange(progress_.has_host, true)) throw HttpError(400, "Header \"Host\" is given twice.");
  if (is("Authorization") && std::exchange(progress_.has_authorization, !value.empty())) {
    throw HttpError(400, "Header \"Authorization\" is given twice.");
  }
}

RequestHead RequestGuard::finish() {
  const ParsedHead parsed = progress_.lines.parse();
  if (!parsed.accepted) throw HttpError(400, "The request's headers are malformed.");
  RequestHead head = to_request_head(parsed, progress_.lines.request_line());
  buffer_.erase(0, progress_.line_start);
  progress_ = {};
  return head;
}

}  // namespace observatory::server_detail

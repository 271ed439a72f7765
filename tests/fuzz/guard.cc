#include <algorithm>
#include <string>

#include "http/gzip.h"
#include "http/http_error.h"
#include "http/request_guard.h"
#include "routes/access.h"
#include "targets.h"
#include "text/ascii.h"

namespace fuzz {
namespace {

namespace server_detail = observatory::server_detail;

void check_request(const observatory::Request& request) {
  require(request.method == "GET" || request.method == "HEAD", "only GET and HEAD pass");
  require(request.target.starts_with('/'), "a target is a path");
  const std::string all = request.target + request.host + request.authorization + request.accept_encoding;
  require(all.size() < server_detail::http_limits::head_bytes, "a head is bounded");
  require(all.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos, "no field has a line end or NUL");
  require(
      !server_detail::accepts_gzip(request.accept_encoding) || request.accept_encoding.find_first_of("zZ*") != all.npos,
      "gzip is sent only on request");
  try {
    server_detail::check_access({.token = "k3y"}, request);
    // As it is, or in base64 at each of the three alignments.
    const auto has = [&](const char* text) { return request.authorization.find(text) != all.npos; };
    require(has("k3y") || has("azN5") || has("sze") || has("rM3"), "the token is needed");
  } catch (const server_detail::HttpError& error) {
    require(error.status() == 401, "a wrong token is a 401");
  }
}

void check_reply(const server_detail::RequestHead& head) {
  const auto reply = server_detail::serialize_response(head.request_line, {.body = "body"}, head.keep_alive);
  require(reply.head.starts_with("HTTP/1.1 200 OK\r\n") && reply.body == "body", "no request alters its reply");
  require(reply.head.find("Content-Length: 4\r\n") != std::string::npos, "a reply states its length");
  require((reply.head.find("Connection: close") == std::string::npos) == head.keep_alive, "a last reply says so");
}

/// Everything that the guard makes of `bytes` when they arrive `piece` at a time.
std::string guard_transcript(std::string_view bytes, std::size_t piece) {
  server_detail::RequestGuard guard;
  std::string transcript;
  try {
    while (!bytes.empty()) {
      require(guard.room() > 0 && guard.room() <= server_detail::http_limits::head_bytes, "a waiting guard has room");
      const std::string_view arrived = bytes.substr(0, std::min(piece, guard.room()));
      bytes.remove_prefix(arrived.size());
      guard.append(arrived);
      while (const auto head = guard.next()) {
        const observatory::Request& request = head->request;
        check_request(request);
        check_reply(*head);
        transcript += request.method + '\n' + request.target + '\n' + request.host + '\n' + request.authorization +
                      '\n' + request.accept_encoding + (head->keep_alive ? "\nkeep\n" : "\nclose\n");
      }
    }
  } catch (const server_detail::HttpError& error) {
    require(error.status() >= 400 && error.status() < 500, "an error is a 4xx");
    require_printable(error.what());
    transcript += std::to_string(error.status());
  }
  return transcript;
}

}  // namespace

void guard(std::string_view input) {
  // The first 0x01 stands for a long run, so that a short input can reach the limit.
  std::string bytes(input);
  if (const std::size_t at = bytes.find('\x01'); at != std::string::npos) {
    bytes.replace(at, 1, server_detail::http_limits::head_bytes - 64, 'a');
  }
  const std::size_t piece = 1 + input.size() % 7 + bytes.size() / 256;
  require(guard_transcript(bytes, bytes.size()) == guard_transcript(bytes, piece), "packet boundaries do not matter");
}

}  // namespace fuzz

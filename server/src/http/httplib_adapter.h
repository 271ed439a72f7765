// The one place where cpp-httplib is used. It parses requests and writes reply heads in memory, and never sees a
// socket. Threads: any. Each function may throw std::bad_alloc.
#pragma once

#include <observatory/server.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace observatory::server_detail {

using HeaderList = std::vector<std::pair<std::string, std::string>>;

/// What cpp-httplib read of a request's head, even of one that it rejected.
struct ParsedHead {
  bool accepted = false;
  std::string method{};
  std::string target{};
  std::string version{};
  HeaderList headers{};
};

/// `lines` are a request line and any headers, each ended by CRLF.
ParsedHead parse_head(std::string_view lines);

/// A response as it goes on the wire.
struct SerializedResponse {
  std::string head{};
  std::string body{};
};

/// `request_line` is that of the request to answer, as parse_head() accepted it, or empty if there is none.
SerializedResponse serialize_response(std::string_view request_line, Response response, bool keep_alive);

/// Makes cpp-httplib construct its statics, so that an atexit() handler registered afterwards runs while they live.
/// False once exit() has destroyed them. Call it before the other functions: it throws std::runtime_error, worded
/// for the user, if they cannot work in this process.
bool prepare_httplib();

}  // namespace observatory::server_detail

// From a head that cpp-httplib has parsed to what the routes and the connection need.
#pragma once

#include <observatory/server.h>

#include <string>
#include <string_view>

#include "http/httplib_adapter.h"

namespace observatory::server_detail {

struct RequestHead {
  Request request{};
  bool keep_alive = true;
  std::string request_line{};  ///< For serialize_response().
};

/// Throws an HttpError if HTTP/1.1's Host header is missing.
RequestHead to_request_head(const ParsedHead& parsed, std::string request_line);

/// Whether a target is a whole `http://` URL, as a proxy may send.
bool is_absolute_form(std::string_view target) noexcept;

}  // namespace observatory::server_detail

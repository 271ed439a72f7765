// Every response starts here, so that none lacks the headers that keep a browser safe.
#pragma once

#include <observatory/server.h>

#include <string>
#include <string_view>

namespace observatory::server_detail {

inline constexpr std::string_view plain_text_type = "text/plain; charset=utf-8";
inline constexpr std::string_view json_type = "application/json";

Response content_response(std::string_view content_type, std::string body);

/// Lets the browser keep a response whose URL never has another content.
void allow_caching(Response& response);

/// `reason` as a line of text, with the headers that HTTP asks of `status`.
Response error_response(int status, std::string_view reason);

/// `location` is relative, so it holds behind a path prefix.
Response redirect_response(std::string_view location);

/// Call it in a catch block. Only an HttpError's message reaches the client.
Response current_exception_response() noexcept;

}  // namespace observatory::server_detail

#include "http/responses.h"

#include <new>
#include <utility>

#include "http/http_error.h"

namespace observatory::server_detail {

Response content_response(std::string_view content_type, std::string body) {
  return {.content_type = std::string(content_type),
          .headers = {{"Cache-Control", "no-store"},
                      {"Content-Security-Policy",
                       "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; "
                       "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
                       "frame-ancestors 'none'"},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"Referrer-Policy", "no-referrer"},
                      {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(body)};
}

void allow_caching(Response& response) {
  for (auto& [name, value] : response.headers) {
    if (name == "Cache-Control") value = "private, max-age=31536000, immutable";
  }
}

Response error_response(int status, std::string_view reason) {
  Response response = content_response(plain_text_type, std::string(reason) + '\n');
  response.status = status;
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="Observatory", charset="UTF-8")");
  if (status == 405) response.headers.emplace_back("Allow", "GET, HEAD");
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

Response redirect_response(std::string_view location) {
  Response response = error_response(302, "The page is at " + std::string(location));
  response.headers.emplace_back("Location", location);
  return response;
}

Response current_exception_response() noexcept {
  try {
    try {
      throw;
    } catch (const HttpError& error) {
      return error_response(error.status(), error.what());
    } catch (const std::bad_alloc&) {
      return error_response(503, "The program is out of memory.");
    } catch (...) {
      return error_response(500, "The reply could not be made.");
    }
  } catch (...) {
    return {.status = 503};
  }
}

}  // namespace observatory::server_detail

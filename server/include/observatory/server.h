// The live page, the reports and /metrics over HTTP.
//
//   auto server = observatory::serve();  // http://127.0.0.1:9464/stats
//   if (!server) std::fprintf(stderr, "%s\n", server.error().c_str());
//
// A host that has an HTTP server of its own can mount the same routes with handle().
#pragma once

#include <observatory/detail/config.h>
#include <observatory/prometheus_options.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace observatory {

/// OBSERVATORY_ADDR (`host:port` or `unix:PATH`) and OBSERVATORY_TOKEN fill whichever of the first three members is
/// unset, and OBSERVATORY_ALLOWED_HOSTS fills `allowed_hosts` if that is empty.
struct ServerOptions {
  std::optional<std::string> host{};  ///< An IP address, a name, or `unix:PATH`. The default is 127.0.0.1.
  std::optional<int> port{};          ///< The default is 9464. Zero picks a free one.
  /// Every route but /healthz then wants it, as a Bearer token or as the Basic password. An empty token is no token.
  std::optional<std::string> token{};
  /// Permits listening beyond loopback without a token, and shows details to every user.
  bool allow_anonymous = false;
  /// Names that a request's `Host` may have besides loopback's, such as a proxy's. Not checked with a token.
  std::vector<std::string> allowed_hosts{};
  std::size_t history_bytes = std::size_t{16} << 20U;  ///< Memory for the page's last ten minutes. Zero: no history.
  PrometheusOptions prometheus{};
  bool allow_profiling = true;  ///< False refuses `?profile=`, and so the page's Profile button.
};

namespace server_detail {
class Service;
}

class Server;

/// Starts serving on threads of its own. A failure, such as a port in use, is in the result. Threads: any.
[[nodiscard]] OBS_DETAIL_API Server serve(const ServerOptions& options = {}) noexcept;

/// A running server, or the reason why there is none. It stops when destroyed or assigned to, and at exit().
/// In a child of fork() it is inert, and the parent's goes on.
/// Threads: any may call its functions at once, except for moving and destroying it.
class OBS_DETAIL_API Server {
 public:
  /// Not serving, to assign to later.
  Server() noexcept = default;
  Server(Server&& other) noexcept = default;
  Server& operator=(Server&& other) noexcept;
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Whether it is serving now.
  explicit operator bool() const noexcept;
  /// Why serve() failed. Empty if it did not.
  [[nodiscard]] const std::string& error() const noexcept { return error_; }
  /// The port that was bound. Zero if serve() failed, and for a Unix socket.
  [[nodiscard]] int port() const noexcept { return port_; }
  /// The page's address, such as `http://127.0.0.1:9464/stats`, or else `unix:PATH`. Empty if serve() failed.
  [[nodiscard]] const std::string& url() const noexcept;

  /// Closes the port and every connection. It waits for no client and for no CallbackGauge that blocks.
  void stop() noexcept;

 private:
  friend Server serve(const ServerOptions& options) noexcept;

  std::shared_ptr<server_detail::Service> service_;
  std::string error_;
  int port_ = 0;
};

/// What the routes read of an HTTP request. A header that was not sent is empty.
struct Request {
  /// One end of a TCP connection.
  struct End {
    std::string address{};  ///< Numeric.
    int port = 0;
  };

  std::string method = "GET";
  /// The path below where the routes are mounted and the query, still percent-encoded: `/stats.txt?format=flat`.
  std::string target{};
  std::string host{};
  std::string authorization{};
  std::string accept_encoding{};  ///< Leave it empty if your server compresses replies itself.
  std::string sec_fetch_site{};   ///< By these two headers, requests from other sites' pages are refused.
  std::string sec_fetch_mode{};
  /// They tell which user asks. Without them, details are shown only with a token or `allow_anonymous`.
  End client{};
  End server{};
  std::string accept{};  ///< Only PrometheusOptions::native_histograms needs it.
};

/// Framing is the transport's: it adds Content-Length and Date, and leaves out the body after a HEAD request.
struct Response {
  int status = 200;
  std::string content_type{};
  std::vector<std::pair<std::string, std::string>> headers{};  ///< All the others.
  std::string body{};
};

/// Answers one request with no port or lasting thread of the library's, so there is no history, and `?seconds=N` blocks
/// the caller for that long. It reads neither `host`, `port` nor `history_bytes`; `allow_anonymous` admits any Host.
/// Threads: any, many at once.
[[nodiscard]] OBS_DETAIL_API Response handle(const Request& request, const ServerOptions& options = {}) noexcept;

}  // namespace observatory

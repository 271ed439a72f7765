#include "http/httplib_adapter.h"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include "platform/httplib_conflict.h"
#include "platform/process_facts.h"

// In a namespace of its own, a header-only cpp-httplib cannot clash with a host's copy of another version.
#ifdef OBSERVATORY_HTTPLIB_HEADER_ONLY
#define httplib observatory_httplib
#endif
#include <httplib.h>

namespace observatory::server_detail {
namespace {

/// Gives cpp-httplib a request from memory, and keeps what it writes. Which of these functions are virtual depends
/// on the version, so none is marked as overriding.
// NOLINTBEGIN(modernize-use-override)
class MemoryStream final : public httplib::Stream {
 public:
  MemoryStream(std::string_view input, std::string& output) noexcept : input_(input), output_(output) {}

  ssize_t read(char* bytes, std::size_t size) {
    const std::size_t count = input_.copy(bytes, size);
    input_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* bytes, std::size_t size) {
    output_.append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  [[maybe_unused]] bool is_readable() const { return true; }
  [[maybe_unused]] bool is_writable() const { return true; }
  [[maybe_unused]] bool wait_readable() const { return true; }
  [[maybe_unused]] bool wait_writable() const { return true; }
  [[maybe_unused]] time_t duration() const { return 0; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  socket_t socket() const { return INVALID_SOCKET; }

 private:
  std::string_view input_;
  std::string& output_;
};
// NOLINTEND(modernize-use-override)

/// cpp-httplib parses and replies in one call, but our reply comes later, from a worker. So it is called once for
/// each half. Threads: any.
class MemoryServer final : public httplib::Server {
 public:
  MemoryServer() {
    set_pre_routing_handler(HandlerWithResponse(fill_response));
    set_error_handler(HandlerWithResponse(fill_response));
    // By default cpp-httplib would answer with the exception's text.
    set_exception_handler(
        [](const auto& /*request*/, auto& /*out*/, const auto& /*error*/) { throw std::bad_alloc(); });
    set_post_routing_handler(before_writing);
  }

  ParsedHead parse(std::string_view lines) {
    ParsedHead parsed;
    run(lines, {.parsed = &parsed}, true);
    return parsed;
  }

  /// It gets no headers, so it compresses nothing and sends no interim reply.
  std::string write_head(std::string_view request_line, Response& response, bool keep_alive) {
    return run(request_line, {.response = &response}, !keep_alive);
  }

 private:
  /// The handlers' arguments. One of the two pointers is set.
  struct Call {
    ParsedHead* parsed = nullptr;
    Response* response = nullptr;
    bool filled = false;
  };

  static HandlerResponse fill_response(const httplib::Request& /*request*/, httplib::Response& out) {
    Response* response = call_->response;
    // An error status brings cpp-httplib here a second time.
    if (response == nullptr || std::exchange(call_->filled, true)) return HandlerResponse::Handled;
    out.status = response->status;
    for (const auto& [name, value] : response->headers) out.set_header(name, value);
    if (!response->content_type.empty()) out.set_header("Content-Type", response->content_type);
    out.body.swap(response->body);
    return HandlerResponse::Handled;
  }

  static void before_writing(const httplib::Request& request, httplib::Response& out) {
    if (call_->parsed != nullptr) {
      *call_->parsed = {out.status == 200, request.method, request.target, request.version,
                        HeaderList(request.headers.begin(), request.headers.end())};
      return;
    }
    // The headers are settled by now. Taking the body back saves copying it.
    out.body.swap(call_->response->body);
    out.headers.erase("Accept-Ranges");
    out.headers.erase("Keep-Alive");
  }

  /// Returns what cpp-httplib wrote.
  std::string run(std::string_view lines, Call call, bool close) {
    const std::string head = std::string(lines) + "\r\n";
    std::string written;
    MemoryStream stream(head, written);
    call_ = &call;
    process(*this, stream, close);
    call_ = nullptr;
    return written;
  }

  template <class Self>
  static void process(Self& self, httplib::Stream& stream, bool close) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, close, closed, nullptr); }) {
      self.process_request(stream, close, closed, nullptr);
    } else {
      self.process_request(stream, "", 0, "", 0, close, closed, nullptr);
    }
  }

  static inline thread_local Call* call_ = nullptr;
};

MemoryServer& memory_server() {
  static MemoryServer* const server = [] {
    MemoryServer* made = nullptr;
    // cpp-httplib's constructor sets SIGPIPE to be ignored, process-wide.
    keeping_sigpipe([&made] { made = new MemoryServer; });
    return made;
  }();
  return *server;
}

// At load, no thread of the host's can see SIGPIPE change, or fork() in the middle of a static's construction.
[[maybe_unused]] const bool httplib_prepared_at_load = []() noexcept {
  try {
    return prepare_httplib();
  } catch (const std::exception&) {
    return false;  // serve() tries again, and says what is wrong.
  }
}();

}  // namespace

ParsedHead parse_head(std::string_view lines) { return memory_server().parse(lines); }

SerializedResponse serialize_response(std::string_view request_line, Response response, bool keep_alive) {
  std::string head = memory_server().write_head(request_line, response, keep_alive);
  return {std::move(head), std::move(response.body)};
}

bool prepare_httplib() {
  static std::atomic<bool> statics_live = [] {
    check_httplib_conflict();
    constexpr std::string_view request_line = "GET /?a=b HTTP/1.1\r\n";
    parse_head(std::string(request_line) + "Host: localhost\r\n");
    serialize_response(request_line, {.content_type = "text/plain", .body = "ready"}, true);
    std::atexit([] { statics_live = false; });
    return true;
  }();
  return statics_live;
}

}  // namespace observatory::server_detail

#undef httplib

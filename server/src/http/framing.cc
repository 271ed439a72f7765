#include "http/framing.h"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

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

/// Threads: any.
class Framer final : public httplib::Server {
 public:
  Framer() {
    set_pre_routing_handler([](const httplib::Request& /*request*/, httplib::Response& out) {
      out.status = current_->status;
      for (const auto& [name, value] : current_->headers) out.set_header(name, value);
      if (!current_->content_type.empty()) out.set_header("Content-Type", current_->content_type);
      out.body.swap(current_->body);
      return HandlerResponse::Handled;
    });
    // Left to itself, cpp-httplib would answer with the exception's text.
    set_exception_handler(
        [](const auto& /*request*/, auto& /*out*/, const auto& /*error*/) { throw std::bad_alloc(); });
    // The headers are settled by now. Taking the body back saves copying it.
    set_post_routing_handler([](const httplib::Request& /*request*/, httplib::Response& out) {
      out.body.swap(current_->body);
      out.headers.erase("Accept-Ranges");
      out.headers.erase("Keep-Alive");
    });
  }

  std::string head_of(Response& response, bool keep_alive) {
    std::string head;
    MemoryStream stream("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", head);
    current_ = &response;
    process(*this, stream, !keep_alive);
    return head;
  }

 private:
  template <class Self>
  static void process(Self& self, httplib::Stream& stream, bool close) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, close, closed, nullptr); }) {
      self.process_request(stream, close, closed, nullptr);
    } else {
      self.process_request(stream, "", 0, "", 0, close, closed, nullptr);
    }
  }

  static inline thread_local Response* current_ = nullptr;
};

/// cpp-httplib's constructor sets SIGPIPE to be ignored, process-wide. This puts back what was there.
class SigpipeRestorer {
 public:
  SigpipeRestorer() noexcept { ::sigaction(SIGPIPE, nullptr, &before_); }
  SigpipeRestorer(const SigpipeRestorer&) = delete;
  SigpipeRestorer& operator=(const SigpipeRestorer&) = delete;
  ~SigpipeRestorer() { ::sigaction(SIGPIPE, &before_, nullptr); }

 private:
  struct sigaction before_ {};
};

Framer& the_framer() {
  static Framer* const framer = [] {
    const SigpipeRestorer keeper;
    return new Framer;
  }();
  return *framer;
}

// At load, no thread of the host's can see SIGPIPE change, or fork() in the middle of a static's construction.
[[maybe_unused]] const bool framing_prepared_at_load = []() noexcept {
  try {
    return prepare_framing();
  } catch (const std::bad_alloc&) {
    return false;  // serve() tries again.
  }
}();

}  // namespace

FramedReply framed(Response response, bool head_only, bool keep_alive) {
  FramedReply reply{the_framer().head_of(response, keep_alive)};
  if (!head_only) reply.body = std::move(response.body);
  return reply;
}

bool prepare_framing() {
  static std::atomic<bool> statics_live = [] {
    framed({.content_type = "text/plain", .body = "ready"}, false, true);
    std::atexit([] { statics_live = false; });
    return true;
  }();
  return statics_live;
}

}  // namespace observatory::server_detail

#undef httplib

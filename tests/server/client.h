// An HTTP client that does exactly what it is told, however unwise, to a server on this machine's loopback.
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>
#include <utility>

struct Reply {
  int status = 0;  ///< Zero if the connection ended before the reply was whole.
  std::string head{};
  std::string body{};

  [[nodiscard]] std::string header(const std::string& name) const {
    const std::size_t at = head.find("\r\n" + name + ": ");
    if (at == std::string::npos) return "";
    const std::size_t start = at + name.size() + 4;
    return head.substr(start, head.find('\r', start) - start);
  }
};

inline std::string request_for(const std::string& target, const std::string& headers = "") {
  return "GET " + target + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n";
}

class Client {
 public:
  /// The socket alone, for a test that connects later.
  Client() : Client(0, AF_INET) {}
  explicit Client(int port, int family = AF_INET) : family_(family) {
    const timeval patience{60, 0};
    const int small = 64 << 10;  // So that a reply which is not read stays with the server.
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
    if (port != 0) connect(port);
  }
  /// To a Unix socket.
  explicit Client(const std::string& path) : Client(0, AF_UNIX) {
    sockaddr_un name{AF_UNIX, {}};
    path.copy(name.sun_path, sizeof name.sun_path - 1);
    connected_ = ::connect(socket_, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0;
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { ::close(socket_); }

  void connect(int port) {
    const sockaddr_in v4{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const sockaddr_in6 v6{AF_INET6, htons(port), 0, in6addr_loopback, 0};
    connected_ = (family_ == AF_INET ? ::connect(socket_, reinterpret_cast<const sockaddr*>(&v4), sizeof v4)
                                     : ::connect(socket_, reinterpret_cast<const sockaddr*>(&v6), sizeof v6)) == 0;
  }
  [[nodiscard]] bool connected() const { return connected_; }
  [[nodiscard]] int socket() const { return socket_; }

  bool send(std::string_view bytes) const {
    return ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(bytes.size());
  }

  /// Whether a reply has begun, or the connection has ended.
  [[nodiscard]] bool has_news(int wait_ms = 0) const {
    pollfd entry{socket_, POLLIN, 0};
    return !input_.empty() || ::poll(&entry, 1, wait_ms) == 1;
  }

  /// Takes in one piece, for reply() to find. False at the end of the connection.
  bool receive() {
    std::array<char, 32768> bytes;
    const ssize_t count = ::recv(socket_, bytes.data(), bytes.size(), 0);
    if (count > 0) input_.append(bytes.data(), count);
    return count > 0;
  }

  Reply reply(bool has_body = true) {
    while (input_.find("\r\n\r\n") == std::string::npos) {
      if (!receive()) return {};
    }
    Reply got{0, input_.substr(0, input_.find("\r\n\r\n") + 4)};
    const std::size_t length = has_body ? std::stoul(got.header("Content-Length")) : 0;
    while (input_.size() < got.head.size() + length) {
      if (!receive()) return got;
    }
    got.body = input_.substr(got.head.size(), length);
    input_.erase(0, got.head.size() + length);
    got.status = std::stoi(got.head.substr(std::string_view("HTTP/1.1 ").size(), 3));
    return got;
  }

  Reply ask(std::string_view request) {
    send(request);
    return reply();
  }

  /// Whether the server ends the connection with nothing more to say.
  bool ends() { return has_news(30000) && input_.empty() && !receive(); }

  /// Makes closing send a reset, as a client that crashes does.
  void abort_on_close() const {
    const linger at_once{1, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  }

 private:
  int family_;
  int socket_ = ::socket(family_, SOCK_STREAM | SOCK_CLOEXEC, 0);
  bool connected_ = false;
  std::string input_;
};

inline Reply get(int port, const std::string& target, const std::string& headers = "") {
  return Client(port).ask(request_for(target, headers));
}

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/address.h"
#include "platform/descriptor.h"
#include "platform/socket_file.h"

namespace observatory::server_detail {

/// Before the path of a Unix socket, in the place of a host.
inline constexpr std::string_view unix_prefix = "unix:";

/// An open port or Unix socket. Threads: one at a time.
class Listener {
 public:
  Listener(Descriptor socket, std::optional<SocketFile> file) noexcept;
  Listener(Listener&& other) noexcept = default;
  Listener& operator=(Listener&&) = delete;
  ~Listener() { shut(); }

  [[nodiscard]] const Descriptor& socket() const noexcept { return socket_; }
  /// Frees the address and keeps the descriptor, so another thread may be using socket(). It allocates nothing.
  void shut() noexcept;

 private:
  Descriptor socket_;
  std::optional<SocketFile> file_;
};

/// An address to listen on. It is resolved first, so that access can be checked before any port is open.
class Endpoint {
 public:
  /// A name that has both kinds of address gets its IPv4 one. Throws std::runtime_error, worded for the user.
  explicit Endpoint(const Address& asked);

  /// The host is numeric, or `unix:` and an absolute path with no port.
  [[nodiscard]] const Address& address() const noexcept { return address_; }

  /// Opens the port, and updates address() with its number. Throws std::runtime_error, worded for the user.
  Listener listen();

 private:
  [[nodiscard]] std::size_t address_key() const;
  [[nodiscard]] std::string explain(int error, bool inherited) const;

  Address address_;
  std::optional<SocketFile> file_;
};

}  // namespace observatory::server_detail

#pragma once

#include <sys/socket.h>

#include <string>

#include "http/address.h"
#include "process/descriptor.h"

namespace observatory::server_detail {

/// An address to listen on. It is resolved first, so that access can be checked before any port is open.
class Endpoint {
 public:
  /// A name that has both kinds of address gets its IPv4 one. Throws std::runtime_error, worded for the user.
  Endpoint(const std::string& host, int port);

  /// The host is numeric.
  [[nodiscard]] Address address() const;

  /// Opens the port, and updates address() with its number. Throws std::runtime_error, worded for the user.
  Descriptor listen();

 private:
  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

}  // namespace observatory::server_detail

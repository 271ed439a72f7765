// The system's sockets. Only resolve_host() and poll_sockets() block. Threads: any.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "platform/descriptor.h"

namespace observatory::server_detail {

struct Address {
  std::string host{};  ///< In lower case and without brackets. May be empty.
  std::optional<int> port{};
};

/// An IP address. An IPv4 one is mapped into IPv6, and so has the last four bytes.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  [[nodiscard]] bool is_v4() const noexcept;
  [[nodiscard]] bool is_loopback() const noexcept;
};

/// Nothing unless `host` is a numeric address.
std::optional<IpAddress> parse_ip_address(const std::string& host) noexcept;

/// A name's numeric address, IPv4 if it has one. Throws std::runtime_error, worded for the user.
std::string resolve_host(const std::string& host);

/// On a numeric host. Empty, with errno set, if it fails.
Descriptor listen_on_port(const Address& address);

/// The two ends of a TCP socket. Empty for a socket of another kind.
Address own_address(const Descriptor& socket);
Address peer_address(const Descriptor& socket);

/// Turns off Nagle's algorithm, and limits what the kernel holds for a peer that does not read.
void tune_connection(const Descriptor& socket, int send_buffer_bytes) noexcept;

/// Each gives how many bytes moved, perhaps none, or nothing once the connection has ended.
std::optional<std::size_t> receive_bytes(const Descriptor& socket, std::span<char> into) noexcept;
std::optional<std::size_t> send_bytes(const Descriptor& socket, std::string_view first,
                                      std::string_view second = {}) noexcept;

/// Sent, and not yet taken by the peer.
int queued_bytes(const Descriptor& socket) noexcept;
void end_sending(const Descriptor& socket) noexcept;
/// Frees its port, even while a child that is between vfork() and exec() has a copy of the descriptor.
void end_listening(const Descriptor& socket) noexcept;

/// An error always counts.
enum class Awaited { error, input, room, hang_up };

struct PolledSocket {
  int number = -1;  ///< Ignored if negative.
  Awaited awaited = Awaited::input;
  bool is_ready = false;
};

/// False if it fails, for want of memory or as the limit on descriptors is below their number. Throws std::bad_alloc.
bool poll_sockets(std::span<PolledSocket> sockets, std::chrono::milliseconds timeout);

}  // namespace observatory::server_detail

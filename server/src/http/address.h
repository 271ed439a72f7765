// `host:port`, as it stands in OBSERVATORY_ADDR and in a Host header.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/sockets.h"

namespace observatory::server_detail {

/// Reads `name`, `name:80`, `:80`, `[::1]` and `[::1]:80`. Nothing for any other text.
std::optional<Address> parse_address(std::string_view text);

/// The text that parse_address() reads as `address`.
std::string address_text(const Address& address);

/// Whether `host` is a loopback address, or a name that never goes through DNS.
bool is_loopback(const std::string& host) noexcept;

}  // namespace observatory::server_detail

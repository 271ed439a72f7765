#include "http/address.h"

#include <cstdint>

#include "text/ascii.h"

namespace observatory::server_detail {

std::optional<Address> parse_address(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const std::size_t end = text.find(bracketed ? ']' : ':');
  if (bracketed && end == std::string_view::npos) return std::nullopt;
  const std::string_view host = bracketed ? text.substr(1, end - 1) : text.substr(0, end);
  text.remove_prefix(bracketed ? end + 1 : host.size());
  if (bracketed && host.find(':') == std::string_view::npos) return std::nullopt;

  Address address;
  for (const char c : host) address.host += ascii::lower(c);
  constexpr std::string_view legal = "abcdefghijklmnopqrstuvwxyz0123456789.-_:%";
  if (address.host.find_first_not_of(legal) != std::string::npos) return std::nullopt;
  if (text.empty()) return address;
  if (text.front() != ':') return std::nullopt;
  const auto port = ascii::number<std::uint16_t>(text.substr(1));
  if (!port) return std::nullopt;
  address.port = *port;
  return address;
}

std::string address_text(const Address& address) {
  const std::string host = address.host.find(':') == std::string::npos ? address.host : '[' + address.host + ']';
  return address.port ? host + ':' + std::to_string(*address.port) : host;
}

bool is_loopback(const std::string& host) noexcept {
  if (const auto address = parse_ip_address(host)) return address->is_loopback();
  return host == "localhost" || host == "localhost." || host.ends_with(".localhost");
}

}  // namespace observatory::server_detail

#include <observatory/server.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <new>
#include <stdexcept>

#include "base/no_destructor.h"
#include "http/address.h"
#include "net/listener.h"
#include "platform/cancellation_guard.h"
#include "platform/process_facts.h"
#include "service/start.h"
#include "text/ascii.h"

namespace observatory {
namespace server_detail {
namespace {

constexpr const char* default_host = "127.0.0.1";
constexpr int default_port = 9464;

Address address_from_environment() {
  const char* text = environment_variable("OBSERVATORY_ADDR");
  if (text == nullptr || *text == '\0') return {};
  if (std::string_view(text).starts_with(unix_prefix)) return {text};
  const auto address = parse_address(text);
  if (address && address->port) return *address;
  throw std::runtime_error("OBSERVATORY_ADDR is " + ascii::quoted(text) +
                           ". It must be host:port, such as 127.0.0.1:9464 or [::1]:9464, or unix:PATH.");
}

Address effective_address(const ServerOptions& options) {
  if (options.host && options.host->starts_with(unix_prefix)) return {*options.host};
  Address address = options.host && options.port ? Address{} : address_from_environment();
  if (options.host) {
    const bool bare_ipv6 =
        !options.host->starts_with('[') && std::count(options.host->begin(), options.host->end(), ':') > 1;
    const auto given = parse_address(bare_ipv6 ? '[' + *options.host + ']' : *options.host);
    if (!given || given->port) {
      throw std::runtime_error("The host is " + ascii::quoted(*options.host) +
                               ". It must be an address or a name, without a port.");
    }
    address.host = given->host;
  }
  if (address.host.starts_with(unix_prefix)) return address;
  if (address.host.empty()) address.host = default_host;
  address.port = options.port.value_or(address.port.value_or(default_port));
  if (*address.port < 0 || *address.port > std::numeric_limits<std::uint16_t>::max()) {
    throw std::runtime_error("The port is " + std::to_string(*address.port) + ". It must be from 0 to 65535.");
  }
  return address;
}

void check_hosts_from_environment(const std::vector<std::string>& hosts) {
  for (const std::string& host : hosts) {
    const auto plain = parse_address(host);
    if ((plain && !plain->host.empty()) || (std::ranges::count(host, ':') > 1 && parse_address('[' + host + ']')))
      continue;
    throw std::runtime_error("OBSERVATORY_ALLOWED_HOSTS has " + ascii::quoted(host) +
                             ". It must be names or addresses with commas between them, such as app,app.example.com.");
  }
}

Access effective_access(const ServerOptions& options, const Address& asked, const Address& resolved) {
  const bool local = !resolved.port || is_loopback(resolved.host);
  Access access{effective_token(options), !local, effective_allowed_hosts(options)};
  // A Unix socket's permissions say who may connect.
  access.trusts_everyone = options.allow_anonymous || !resolved.port;
  access.allows_profiling = options.allow_profiling;
  if (options.allowed_hosts.empty()) check_hosts_from_environment(access.allowed_hosts);
  if (resolved.port) access.allowed_hosts.push_back(asked.host);
  const std::string& token = access.token;
  if (ascii::trimmed(token) != token || std::any_of(token.begin(), token.end(), ascii::is_control)) {
    throw std::runtime_error(
        "The token has a line end, another control character or a space at one end, "
        "so no client could send it.");
  }
  if (access.any_host && token.empty() && !options.allow_anonymous) {
    throw std::runtime_error("Listening on " + address_text(resolved) +
                             " would let other machines in. Set a token (ServerOptions::token or OBSERVATORY_TOKEN), "
                             "or ServerOptions::allow_anonymous.");
  }
  return access;
}

std::string page_url(Address bound) {
  if (!bound.port) return bound.host;
  if (bound.host == "0.0.0.0") bound.host = default_host;
  if (bound.host == "::") bound.host = "::1";
  return "http://" + address_text(bound) + "/stats";
}

/// Call it in a catch block.
std::string current_exception_message() noexcept {
  try {
    try {
      throw;
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  } catch (...) {
    return "Out of memory.";  // Fits the small-string buffer, so it allocates nothing.
  }
}

}  // namespace

Serving start_serving(const ServerOptions& options, std::shared_ptr<const OtherProcesses> others) {
  const Address asked = effective_address(options);
  Endpoint endpoint(asked);
  const auto context = std::make_shared<RouteContext>();
  context->access = effective_access(options, asked, endpoint.address());
  context->stopped = std::make_shared<std::atomic<bool>>(false);
  context->prometheus = options.prometheus;
  if (!others && options.history_bytes != 0) context->history = std::make_shared<History>(options.history_bytes);
  context->others = std::move(others);
  Listener listener = endpoint.listen();
  const Address& bound = endpoint.address();
  return {Service::start(std::move(listener), page_url(bound), context), bound.port.value_or(0)};
}

}  // namespace server_detail

Server serve(const ServerOptions& options) noexcept {
  const detail::CancellationGuard cancellation_guard;
  Server server;
  try {
    server_detail::Serving serving = server_detail::start_serving(options, nullptr);
    server.service_ = std::move(serving.service);
    server.port_ = serving.port;
  } catch (...) {
    server.error_ = server_detail::current_exception_message();
  }
  return server;
}

Server& Server::operator=(Server&& other) noexcept {
  if (this == &other) return *this;
  stop();
  service_ = std::move(other.service_);
  error_ = std::move(other.error_);
  port_ = other.port_;
  return *this;
}

Server::~Server() { stop(); }

Server::operator bool() const noexcept { return service_ && service_->is_serving(); }

const std::string& Server::url() const noexcept {
  static detail::NoDestructor<std::string> none;
  return service_ ? service_->url() : *none;
}

void Server::stop() noexcept {
  if (service_) service_->stop();
}

}  // namespace observatory

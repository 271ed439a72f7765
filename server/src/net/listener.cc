#include "net/listener.h"

#include <cerrno>
#include <functional>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "process/deadline_clock.h"

namespace observatory::server_detail {
namespace {

/// How long a child of fork() waits for its parent to exit and so let go of the address.
constexpr std::chrono::seconds takeover_timeout{2};
constexpr std::chrono::milliseconds takeover_retry_interval{5};

}  // namespace

Listener::Listener(Descriptor socket, std::optional<SocketFile> file) noexcept
    : socket_(std::move(socket)), file_(std::move(file)) {}

void Listener::shut() noexcept {
  if (socket_.get() < 0) return;
  // Only while the socket listens can no other server have replaced the file as stale.
  if (file_) file_->remove();
  end_listening(socket_);
}

Endpoint::Endpoint(const Address& asked) {
  if (asked.host.starts_with(unix_prefix)) {
    address_.host = std::string(unix_prefix) + file_.emplace(asked.host.substr(unix_prefix.size())).absolute_path();
  } else {
    address_ = {resolve_host(asked.host), asked.port.value_or(0)};
  }
}

Listener Endpoint::listen() {
  const bool inherited = Descriptor::was_inherited(address_key());
  const Instant deadline = deadline_clock::now() + takeover_timeout;
  while (true) {
    if (Descriptor socket = file_ ? file_->listen() : listen_on_port(address_)) {
      if (!file_) address_ = own_address(socket);
      socket.set_tag(address_key());
      return {std::move(socket), file_};
    }
    const int error = errno;
    if (error != EADDRINUSE || !inherited || deadline_clock::now() >= deadline) {
      throw std::runtime_error("Cannot listen on " + (file_ ? address().host : address_text(address())) + ": " +
                               explain(error, inherited) + '.');
    }
    deadline_clock::sleep_for(takeover_retry_interval);
  }
}

std::size_t Endpoint::address_key() const {
  return std::hash<std::string>{}(address_.port ? std::to_string(*address_.port) : address_.host);
}

std::string Endpoint::explain(int error, bool inherited) const {
  if (error == EADDRINUSE) {
    const std::string holder =
        inherited ? ", probably by the parent of this process, which did not exit within 2 s" : "";
    if (file_) return "the socket is already in use" + holder + ". Choose another path";
    return "the port is already in use" + holder +
           ". Choose another with ServerOptions::port or OBSERVATORY_ADDR; 0 picks a free one";
  }
  if (error == EEXIST) return "a file that is not a socket is there. Remove it, or choose another path";
  if (error == EADDRNOTAVAIL) return "this machine has no such address";
  return std::generic_category().message(error);
}

}  // namespace observatory::server_detail

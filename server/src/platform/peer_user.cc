#include "platform/peer_user.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include "platform/sockets.h"

namespace observatory::server_detail {
namespace {

/// The messages of sock_diag(7).
struct SocketQuery {
  nlmsghdr header;
  inet_diag_req_v2 body;
};
struct SocketAnswer {
  nlmsghdr header;
  inet_diag_msg body;
};

void copy_address(const IpAddress& address, void* into) noexcept {
  const std::size_t size = address.is_v4() ? sizeof(in_addr) : sizeof(in6_addr);
  std::memcpy(into, &address.bytes[address.bytes.size() - size], size);
}

}  // namespace

bool is_own_user_or_root(const Request::End& client, const Request::End& server) {
  const std::optional<IpAddress> source = parse_ip_address(client.address);
  const std::optional<IpAddress> destination = parse_ip_address(server.address);
  if (!source || !destination || server.port == 0) return false;
  SocketQuery query{{sizeof(SocketQuery), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0}, {}};
  query.body.sdiag_family = source->is_v4() ? AF_INET : AF_INET6;
  query.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = query.body.id;
  id.idiag_sport = htons(static_cast<std::uint16_t>(client.port));
  id.idiag_dport = htons(static_cast<std::uint16_t>(server.port));
  copy_address(*source, id.idiag_src);
  copy_address(*destination, id.idiag_dst);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  const Descriptor kernel = Descriptor::new_socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
  SocketAnswer answer{};
  if (!kernel || ::send(kernel.get(), &query, sizeof query, 0) < 0 ||
      ::recv(kernel.get(), &answer, sizeof answer, 0) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return false;
  }
  // Where there is no such connection, the kernel gives a socket that listens on the client's port, which has no peer.
  // And one that its process has closed has no inode, and reads as root's.
  const inet_diag_msg& found = answer.body;
  if (found.id.idiag_dport != id.idiag_dport || found.idiag_inode == 0) return false;
  return found.idiag_uid == 0 || found.idiag_uid == ::geteuid();
}

}  // namespace observatory::server_detail

#pragma once

#include <observatory/server.h>

namespace observatory::server_detail {

/// Whether the client's end of this TCP connection is open on this machine, and belongs to this process's effective
/// user or to root. False if the kernel does not say. Threads: any. Throws std::bad_alloc.
bool is_own_user_or_root(const Request::End& client, const Request::End& server);

}  // namespace observatory::server_detail

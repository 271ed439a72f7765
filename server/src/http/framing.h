// The one place where cpp-httplib is used. It never sees a socket or a client's bytes, so what it bounds, decodes
// or compresses, which differs from version to version, has no bearing on the server.
#pragma once

#include <observatory/server.h>

#include <string>

namespace observatory::server_detail {

/// A response as it goes on the wire.
struct FramedReply {
  std::string head{};
  std::string body{};
};

/// Threads: any. Throws std::bad_alloc.
FramedReply framed(Response response, bool head_only, bool keep_alive);

/// Makes cpp-httplib construct its statics, so that an atexit() handler registered afterwards runs while they live.
/// False once exit() has destroyed them.
bool prepare_framing();

}  // namespace observatory::server_detail

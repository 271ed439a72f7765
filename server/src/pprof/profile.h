#pragma once

#include <observatory/snapshot.h>

#include <string>

namespace observatory::server_detail {

/// The phase tree as a pprof profile: uncompressed protobuf. Threads: any. May throw std::bad_alloc.
std::string pprof_profile(const Snapshot& snapshot);

}  // namespace observatory::server_detail

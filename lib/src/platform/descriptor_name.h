#pragma once

#include <cstdint>
#include <string>

namespace observatory::detail {

/// What one of a thread's descriptors is open on, in words that stay the same from one connection or pipe to the next:
/// a file's path, `pipe`, `unix PATH`, or `tcp ADDRESS:PORT` of the server's end. Empty if it is closed. Threads: any.
std::string name_of_descriptor(std::uint64_t thread, int descriptor);

}  // namespace observatory::detail

#pragma once

#include <observatory/snapshot.h>

#include <string>

namespace observatory::detail {

/// "web-1/", which goes before the name of a process once a merge has processes of several hosts. Otherwise empty.
/// A merged snapshot still has a host only if its names have no prefix yet, so merging in steps adds it once.
inline std::string host_prefix(const ProcessInfo& process, const ProcessInfo& merged) {
  return process.host == merged.host ? std::string() : process.host + '/';
}

}  // namespace observatory::detail

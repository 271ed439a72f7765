// Dumps as shells and tools save them.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace observatory::cli {

/// Of a dump once it is unpacked, and of a server's reply.
inline constexpr std::size_t max_input_bytes = 100'000'000;

/// Throws a Failure that names `source`.
Snapshot parse_dump(std::string_view source, std::string_view text);

/// Reads a file, or standard input for "-", that may be gzipped and in UTF-16. Throws a Failure that names it.
Snapshot read_dump_file(const std::string& path);

/// A black box is read together with the dump beside it, which must not count again.
void drop_dumps_beside_boxes(std::vector<std::string>& paths);

/// The names of the dumps and black boxes directly in `folder`, sorted, without hidden ones.
std::vector<std::string> list_dumps(const std::string& folder);

}  // namespace observatory::cli

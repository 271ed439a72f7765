#pragma once

#include <string>
#include <string_view>

namespace observatory::server_detail {

/// Whether an Accept-Encoding header admits gzip.
bool accepts_gzip(std::string_view accept_encoding) noexcept;

/// Throws std::bad_alloc.
std::string gzip_compress(std::string_view data);

/// For `constant`, which has static storage: it is compressed once, at the best level, and the result is kept for the
/// life of the process. Threads: any. Throws std::bad_alloc.
const std::string& gzip_compress_constant(std::string_view constant);

}  // namespace observatory::server_detail

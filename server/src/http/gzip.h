#pragma once

#include <string>
#include <string_view>

namespace observatory::server_detail {

/// Whether an Accept-Encoding header admits gzip.
bool accepts_gzip(std::string_view accept_encoding) noexcept;

/// Throws std::bad_alloc.
std::string gzip_compress(std::string_view data);

}  // namespace observatory::server_detail

#pragma once

namespace observatory::detail {

/// For products and sums that pass 64 bits.
__extension__ using Wide = unsigned __int128;

}  // namespace observatory::detail

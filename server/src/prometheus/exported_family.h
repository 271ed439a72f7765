#pragma once

#include <observatory/detail/exported_family.h>

namespace observatory::server_detail {

using detail::ExportedFamily;
using detail::ExportedSeries;
using detail::ExportedType;

}  // namespace observatory::server_detail

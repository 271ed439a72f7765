#pragma once

#include <string>
#include <string_view>

namespace observatory::detail {

/// What a phase is called in Trace Event JSON. Chrome takes some names, such as "Paint", for events of its own whatever
/// their category, and then fails to load the file for want of their arguments. Those get a space at the end.
std::string slice_name(std::string_view phase);

}  // namespace observatory::detail

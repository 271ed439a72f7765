#pragma once

#include <string>
#include <string_view>

#include "output/process_list.h"

namespace observatory::cli {

/// The page and a dump as one file that opens from disk, in the form of the page's own "Save as HTML".
std::string saved_page(std::string_view name, std::string_view dump, const ProcessList& processes);

}  // namespace observatory::cli

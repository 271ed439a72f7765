#pragma once

#include <memory>

#include "platform/profiler.h"

namespace observatory::detail {

/// One that reads the modules' files.
std::unique_ptr<Symbolizer> make_file_symbolizer();

}  // namespace observatory::detail

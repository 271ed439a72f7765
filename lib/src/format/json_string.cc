// Apart from json_writer.cc, so that it is optimized for size.
#include "format/json_string.h"

#include <nlohmann/json.hpp>

namespace observatory::detail {

std::string json_string(std::string_view text) {
  return nlohmann::json(std::string(text)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace observatory::detail

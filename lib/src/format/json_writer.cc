#include "format/json_writer.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <string>

#include "format/quantity.h"

namespace observatory::detail {

void JsonWriter::value(std::string_view text) {
  separate();
  const auto plain = [](unsigned char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (std::all_of(text.begin(), text.end(), plain)) {
    out_ << '"' << text << '"';
  } else {
    out_ << nlohmann::json(std::string(text)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return value(exact_number(number));
  separate();
  out_ << exact_number(number);
}

}  // namespace observatory::detail

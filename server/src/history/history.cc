#include "history.h"

namespace observatory::detail {

struct History::State {};

History::History(std::size_t /*max_bytes*/) : state_(std::make_unique<State>()) {}
History::~History() = default;

void History::add(const Snapshot& /*snapshot*/) {}

std::optional<std::string> History::json(std::string_view /*name*/,
                                         const std::map<std::string, std::string>& /*query*/) const {
  return std::nullopt;
}

}  // namespace observatory::detail

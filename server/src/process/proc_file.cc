#include "process/proc_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <memory>

namespace observatory::server_detail {

std::string read_proc_file(const char* path) {
  std::string text;
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  const auto close_file = [](const int* open) { ::close(*open); };
  const std::unique_ptr<const int, decltype(close_file)> closer(&file, close_file);
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(file, block.data(), block.size())) > 0;) {
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  return text;
}

std::optional<double> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return static_cast<double>(number);
}

std::optional<double> stat_field(std::string_view stat, int number, double scale) {
  // The second field, the command, may hold spaces and brackets.
  std::size_t at = stat.rfind(')');
  for (int field = 2; field < number && at != std::string_view::npos; ++field) at = stat.find(' ', at + 1);
  if (at == std::string_view::npos) return std::nullopt;
  const std::optional<double> value = leading_number(stat.substr(at + 1));
  return value ? std::optional(*value * scale) : std::nullopt;
}

}  // namespace observatory::server_detail

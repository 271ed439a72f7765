#include "prometheus/spelling.h"

#include <cstddef>

namespace observatory::server_detail {
namespace {

bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// The size of the character that `text` starts with, or zero if it is NUL or ill-formed.
std::size_t leading_character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80U) return lead == 0 ? 0 : 1;
  if (lead < 0xC2U || lead > 0xF4U) return 0;
  const std::size_t size = 2 + (lead >= 0xE0U ? 1 : 0) + (lead >= 0xF0U ? 1 : 0);
  if (text.size() < size) return 0;
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!is_continuation_byte(byte)) return 0;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return overlong || surrogate || code > 0x10FFFF ? 0 : size;
}

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

void append_legal(std::string& out, std::string_view name, bool keep_colons) {
  if (name.empty() || (out.empty() && is_ascii_digit(name[0]))) out += '_';
  const std::size_t start = out.size();
  out += name;
  std::size_t end = start;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (i > 0 && is_continuation_byte(c) && static_cast<unsigned char>(name[i - 1]) >= 0x80U) continue;
    const bool kept =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_ascii_digit(c) || (keep_colons && c == ':');
    out[end++] = kept ? c : '_';
  }
  out.resize(end);
}

bool has_name_word(std::string_view name, std::string_view word) {
  for (std::size_t at = name.find(word); at != std::string_view::npos; at = name.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || name[at - 1] == '_') && (end == name.size() || name[end] == '_')) return true;
  }
  return false;
}

}  // namespace

std::string legal_name(std::string_view name) {
  std::string legal;
  append_legal(legal, name, false);
  return legal;
}

std::string legal_label_name(std::string_view name) {
  std::string legal = legal_name(name);
  while (legal.starts_with("__")) legal.erase(0, 1);
  return legal;
}

std::string legal_host_name(std::string_view name) {
  std::string legal;
  append_legal(legal, name, true);
  return legal;
}

std::string exported_name(const Metric& metric, std::string_view prefix) {
  constexpr std::string_view total = "_total";
  std::string name;
  name.reserve(prefix.size() + metric.name.size() + 16);
  if (!prefix.empty()) {
    append_legal(name, prefix, false);
    if (name.back() != '_') name += '_';
  }
  append_legal(name, metric.name, false);
  const bool counter = metric.type == MetricType::counter;
  if (counter && name.ends_with(total)) name.resize(name.size() - total.size());
  if (metric.unit != Unit::none) {
    const std::string_view unit = metric.unit == Unit::bytes ? "bytes" : "seconds";
    if (!has_name_word(name, unit)) name.append("_").append(unit);
  }
  if (counter) name += total;
  return name;
}

void repair_text(std::string& text) {
  std::string repaired;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t size = leading_character_size(std::string_view(text).substr(at));
    if (size == 0) {
      repaired.append(text, copied, at - copied).append("\xEF\xBF\xBD");
      copied = ++at;
    }
    at += size;
  }
  if (copied != 0) text = repaired.append(text, copied);
}

std::string help_line(std::string_view help, std::string_view name) {
  const auto blank = [](std::string_view text) { return text.find_first_not_of(" \t") == std::string_view::npos; };
  if (blank(help)) help = blank(name) ? "_" : name;
  std::string line(help);
  repair_text(line);
  if (line.find('\\') == std::string::npos && line.find('\n') == std::string::npos) return line;
  std::string escaped;
  for (const char c : line) {
    if (c == '\\' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

void append_path_step(std::string& path, std::string_view name) {
  for (const char c : name) {
    if (c == '%' || c == '/') {
      path += c == '%' ? "%25" : "%2F";
    } else {
      path += c;
    }
  }
}

}  // namespace observatory::server_detail

#include "prometheus/spelling.h"

#include <cstddef>

#include "base/utf8.h"

namespace observatory::server_detail {
namespace {

bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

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

std::string sanitize_name(std::string_view name) {
  std::string legal;
  append_legal(legal, name, false);
  return legal;
}

std::string sanitize_label_name(std::string_view name) {
  std::string legal = sanitize_name(name);
  while (legal.starts_with("__")) legal.erase(0, 1);
  return legal;
}

std::string sanitize_metric_name(std::string_view name) {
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

std::string help_line(std::string_view help, std::string_view name) {
  const auto blank = [](std::string_view text) { return text.find_first_not_of(" \t") == std::string_view::npos; };
  if (blank(help)) help = blank(name) ? "_" : name;
  std::string line(help);
  detail::repair_utf8(line);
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

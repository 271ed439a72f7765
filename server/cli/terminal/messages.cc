#include "terminal/messages.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <system_error>

#include "base/utf8.h"
#include "format/printable.h"
#include "platform/output_file.h"

namespace observatory::cli {
namespace {

constexpr std::chrono::milliseconds progress_interval{100};
constinit std::atomic<bool> progress_is_shown{false};

void erase_progress() noexcept {
  if (progress_is_shown.exchange(false)) detail::write_quietly(STDERR_FILENO, "\r\x1B[K");
}

void write_line(const char* start, std::string line) {
  detail::repair_utf8(line);
  erase_progress();
  detail::write_quietly(STDERR_FILENO, start + detail::printable(line) + '\n');
}

}  // namespace

void say(std::string line) { write_line("observatory: ", std::move(line)); }

void quote(std::string line) {
  std::ranges::replace_if(
      line, [](char byte) { return byte == '\t' || byte == '\r'; }, ' ');
  write_line("  | ", std::move(line));
}

std::string error_text(int error) { return std::generic_category().message(error) + '.'; }

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  const std::string number = std::to_string(count) + ' ';
  if (count == 1) return number + std::string(one);
  return number + (many.empty() ? std::string(one) + 's' : std::string(many));
}

ProgressLine::~ProgressLine() { erase_progress(); }

void ProgressLine::show(std::string_view step, std::size_t done, std::size_t all) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + progress_interval;
  if (isatty(STDERR_FILENO) == 0) return;
  progress_is_shown = true;
  detail::write_quietly(STDERR_FILENO, '\r' + std::string(step) + ' ' + std::to_string(done + 1) + " of " +
                                           std::to_string(all) + "\x1B[K");
}

}  // namespace observatory::cli

#include "runtime/label.h"

#include <observatory/settings.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "platform/cancellation_guard.h"
#include "recorder/describe.h"
#include "recorder/suppress_recording.h"
#include "runtime/start_up.h"

namespace observatory {
namespace detail {
namespace {

/// With spaces between the arguments. Empty if it cannot be read.
std::string own_command_line() {
  const CancellationGuard cancellation_guard;
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen("/proc/self/cmdline", "re"), close);
  std::string line;
  for (int byte = 0; file && (byte = std::fgetc(file.get())) != EOF;) line += byte == 0 ? ' ' : static_cast<char>(byte);
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

}  // namespace

void label_from_environment() noexcept {
  const char* label = secure_getenv("OBSERVATORY_LABEL");
  if (label == nullptr) return;
  // Arguments hold secrets, so they get into a dump only where someone asks for them by this word.
  try_allocating([&] { set_process_label(std::string_view(label) == "%a" ? own_command_line() : label); });
}

}  // namespace detail

void set_label(std::string_view label) noexcept {
  if (detail::is_reentered("set_label()")) return;
  const detail::SuppressRecording suppress;
  detail::start_up();
  detail::set_process_label(label);
}

}  // namespace observatory

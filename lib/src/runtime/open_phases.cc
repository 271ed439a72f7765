// write_open_phases(). It runs in a crash handler: no allocation, no lock of its own, and little stack.
#include <observatory/report.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "platform/output_file.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"

namespace observatory {
namespace detail {
namespace {

/// A stack that has overflowed is long, and its inner end tells the most.
constexpr std::size_t max_open_phases_written = 64;

class CrashLine {
 public:
  /// With `_` for each control character.
  CrashLine& operator<<(std::string_view text) noexcept {
    for (const char byte : text.substr(0, bytes_.size() - 1 - size_)) {
      const auto code = static_cast<unsigned char>(byte);
      const bool ends_c1_control = code >= 0x80 && code < 0xa0 && size_ != 0 && bytes_[size_ - 1] == '\xc2';
      if (ends_c1_control) --size_;
      bytes_[size_++] = code < ' ' || code == 0x7f || ends_c1_control ? '_' : byte;
    }
    return *this;
  }

  CrashLine& operator<<(std::uint64_t number) noexcept {
    std::array<char, 20> digits{};
    return *this << std::string_view(digits.data(), std::to_chars(digits.data(), &digits.back() + 1, number).ptr);
  }

  /// Starts the next line too.
  bool write_to(int descriptor) noexcept {
    bytes_[size_] = '\n';
    return write_quietly(descriptor, {bytes_.data(), std::exchange(size_, 0) + 1}) == 0;
  }

 private:
  std::array<char, 2 * max_name_bytes + 64> bytes_;
  std::size_t size_ = 0;
};

/// Direct recursion is one line, but for the calls that have a detail.
bool has_own_line(const Frame& frame) noexcept {
  return !frame.has(is_placeholder) && (!frame.recurses() || frame.has(has_detail));
}

void describe_open_phase(CrashLine& line, const Frame& frame, Stamp now) noexcept {
  line << "  " << frame.name().text;
  // Under the sampled clock, a call has no start until a sample has met it.
  if (frame.started()) {
    const std::uint64_t us =
        (frame.has(has_wall_start) ? ns_between(frame.wall_start.get(), Stamp::at(wall_ns())) : frame.open_ns(now)) /
        1000;
    line << " (" << us / 1000 << "." << us / 100 % 10 << us / 10 % 10 << us % 10 << " ms)";
  }
  SharedText::Buffer buffer;
  if (const std::string_view detail = frame.own_detail(buffer); !detail.empty()) line << ": " << detail;
}

bool write_stack(int descriptor, const ThreadState* thread) noexcept {
  CrashLine line;
  Block<Frame>* block = thread == nullptr ? nullptr : thread->stack.load();
  const Frame* top = block == nullptr ? nullptr : innermost_frame(*thread, *block);
  if (top == nullptr || top == block->data()) return (line << "This thread is in no phase.").write_to(descriptor);
  line << "Open phases of thread " << thread->id << ", outermost first:";
  bool is_written = line.write_to(descriptor);
  const Frame* first = top + 1;
  for (std::size_t lines = 0; first != block->data() + 1 && lines < max_open_phases_written;) {
    lines += has_own_line(*--first) ? 1 : 0;
  }
  if (const auto omitted = static_cast<std::uint64_t>(first - block->data() - 1)) {
    is_written = is_written && (line << "  (" << omitted << " more)").write_to(descriptor);
  }
  const Stamp now = peek_stamp(*thread).value_or(thread->last_stamp.get());
  for (const Frame* frame = first; frame <= top && is_written; ++frame) {
    if (!has_own_line(*frame)) continue;
    describe_open_phase(line, *frame, now);
    is_written = line.write_to(descriptor);
  }
  return is_written;
}

}  // namespace
}  // namespace detail

bool write_open_phases(int descriptor) noexcept {
  const int error = errno;
  const bool is_written = detail::write_stack(descriptor, detail::state_in_signal_handler());
  errno = error;
  return is_written;
}

}  // namespace observatory

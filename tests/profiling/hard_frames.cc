#include "hard_frames.h"

#include <alloca.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "cpu_time.h"

extern "C" void spin_with_frame_pointer(long turns, std::uintptr_t frame);

#ifdef __aarch64__
#define SPIN ".cfi_def_cfa x1, 16\n .cfi_offset x30, -8\n 1: subs x0, x0, 1\n b.ne 1b\n ret\n"
#else
#define SPIN ".cfi_def_cfa rsi, 16\n 1: dec %rdi\n jnz 1b\n ret\n"
#endif
asm(".pushsection .text\n .globl spin_with_frame_pointer\n .type spin_with_frame_pointer, %function\n"
    "spin_with_frame_pointer:\n .cfi_startproc\n" SPIN
    ".cfi_endproc\n .size spin_with_frame_pointer, . - spin_with_frame_pointer\n .popsection");

namespace hard {
namespace {

/// Samples the calling thread about every 50 us, so that rare instructions are met soon. The thread asks for each
/// sample: a periodic timer would hold it at one instruction wherever a sample takes longer than the period.
class RapidSamples {
 public:
  RapidSamples() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGURG;
    event._sigev_un._tid = gettid();
    check(timer_create(CLOCK_MONOTONIC, &event, &timer_));
  }
  RapidSamples(const RapidSamples&) = delete;
  RapidSamples& operator=(const RapidSamples&) = delete;
  ~RapidSamples() { timer_delete(timer_); }

  void ask_if_due() {
    if (read_clock(CLOCK_MONOTONIC) < due_) return;
    const itimerspec once{{}, {0, 25'000}};
    check(timer_settime(timer_, 0, &once, nullptr));
    due_ = read_clock(CLOCK_MONOTONIC) + std::chrono::microseconds(50);
  }

 private:
  static void check(int result) {
    if (result != 0) throw std::system_error(errno, std::generic_category(), "the timer of rapid samples");
  }

  timer_t timer_{};
  std::chrono::nanoseconds due_{};
};

template <class Step>
[[gnu::always_inline]] inline void repeat_for(std::chrono::milliseconds length, Step step) {
  RapidSamples samples;
  for (const std::chrono::nanoseconds end = thread_cpu_time() + length; thread_cpu_time() < end;) {
    for (int i = 0; i < 100; ++i) {
      samples.ask_if_due();
      step();
    }
  }
}

[[gnu::noinline]] void throw_one() { throw 1; }

[[gnu::noinline]] void throw_from_a_large_frame() {
  std::array<volatile char, 64> bytes{};
  throw_one();
  bytes[0] = 1;
}

ucontext_t scheduler;
ucontext_t fiber;

void yield_for_ever() {
  while (swapcontext(&fiber, &scheduler) == 0) {
  }
}

}  // namespace

void throw_and_catch(std::chrono::milliseconds length) {
  repeat_for(length, [] {
    try {
      throw_from_a_large_frame();
    } catch (int) {
      asm volatile("");
    }
  });
}

void switch_fibers(std::chrono::milliseconds length) {
  static std::array<char, std::size_t{1} << 17> stack;
  getcontext(&fiber);
  fiber.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(&fiber, yield_for_ever, 0);
  repeat_for(length, [] { swapcontext(&scheduler, &fiber); });
}

void compute_with_wild_frame_pointer(std::chrono::milliseconds length) {
  repeat_for(length, [] {
    for (const std::uintptr_t frame : {0UL, 0x93UL, 0x800UL, ~0xffUL}) spin_with_frame_pointer(1000, frame);
  });
}

void compute_on_realigned_stack(std::chrono::milliseconds length) {
  alignas(128) std::array<char, 128> aligned{};
  asm volatile("" : : "r"(aligned.data()), "r"(alloca(static_cast<std::size_t>(length.count()))) : "memory");
  compute_for(length);
}

}  // namespace hard

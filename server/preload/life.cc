#include "life.h"

#include <observatory/server.h>
#include <observatory/settings.h>

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "base/utf8.h"
#include "format/printable.h"
#include "own_code.h"
#include "platform/cancellation_guard.h"
#include "platform/heap_wrappers.h"
#include "platform/output_file.h"
#include "platform/own_descriptors.h"
#include "platform/quiet_thread.h"
#include "platform/reach.h"
#include "platform/signal_frames.h"
#include "platform/this_process.h"
#include "recorder/black_box.h"
#include "recorder/profiling_switch.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "rows.h"
#include "runtime/copies.h"
#include "runtime/exit_report.h"
#include "runtime/start_up.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): every sanitizer has this name.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_report_path(const char*);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace observatory::preload {
namespace {

// A child of fork() that calls exec() so soon was made only for that.
constexpr std::uint64_t brief_child_ns = 10'000'000;
constexpr std::chrono::seconds longest_wait_for_threads{5};

constinit std::atomic<pid_t> profiled_process{0};
constinit Server* server = nullptr;  // Never freed.
// The program may clear its environment.
constinit server_detail::PathText run_folder;

void start_serving(bool can_serve) noexcept {
  detail::try_allocating([&] {
    if (can_serve) server = std::make_unique<Server>(serve()).release();
    const std::string outcome = !can_serve ? "has its own Observatory or a sanitizer, so --serve does nothing there."
                                : *server  ? "serves " + server->url()
                                           : "does not serve. " + server->error();
    const detail::CleanText program = detail::CleanText::name(detail::program_name());
    detail::write_quietly(STDERR_FILENO, "observatory: " + detail::printable(program.view()) + ' ' + outcome + '\n');
  });
}

void serve_if_asked(bool can_serve) noexcept {
  detail::try_allocating([&] {
    if (detail::environment_variable(server_detail::serving_process_variable) == std::to_string(getpid()))
      start_serving(can_serve);
  });
}

bool has_own_threads() noexcept {
  // The kernel counts a thread for a moment after it has ended, and that folder has a link for each.
  struct stat threads {};
  return has_one_thread() && stat("/proc/self/task", &threads) == 0 ? threads.st_nlink > 3
                                                                    : detail::quiet_thread_count().running != 0;
}

bool has_variable(char* const* environment, std::string_view start) noexcept {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with(start)) return true;
  }
  return false;
}

/// The names that the executable imports and exports.
std::string_view dynamic_names(const link_map& executable) noexcept {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  for (const ElfW(Dyn)* entry = executable.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) start = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  // The loader leaves the addresses in a read-only table as they are.
  return {reinterpret_cast<const char*>(start < executable.l_addr ? start + executable.l_addr : start), size};
}

/// Our threads would call it, and so would the C library and libdw on them.
bool has_allocator_for_one_thread() noexcept {
  void* function = dlsym(RTLD_DEFAULT, "malloc");
  Dl_info place{};
  void* symbol = nullptr;
  void* module = nullptr;
  if (is_own_code(function) || dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) == 0) return false;
  // An executable that only takes the function's address may have a stub for it.
  if (symbol == nullptr || static_cast<const ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF) return false;
  dladdr1(function, &place, &module, RTLD_DL_LINKMAP);
  const link_map& owner = *static_cast<const link_map*>(module);
  const auto has = [&](std::string_view name) { return dynamic_names(owner).find(name) != std::string_view::npos; };
  return *owner.l_name == '\0' && !has("pthread_create") && !has("pthread_key_create") && !has("pthread_mutex_");
}

void start() noexcept {
  run_folder += detail::environment_variable("OBSERVATORY_BLACK_BOX");
  if (detail::has_other_copy() || &__sanitizer_set_report_path != nullptr) return serve_if_asked(false);
  if (has_allocator_for_one_thread()) {
    return server_detail::note_out_of_reach(run_folder.view(), server_detail::PathText() += detail::program_name(),
                                            "it has its own malloc(), and no sign of threads or locks");
  }
  detail::keep_descriptors_apart();
  prepare_rows();
  {
    const detail::SuppressRecording suppress;
    detail::start_up();
  }
  open_program_row();
  profiled_process = getpid();
  std::atexit([] {
    if (is_profiling() && !detail::in_signal_handler()) close_own_rows();
  });
  std::at_quick_exit([] { save_before_end(false); });
  serve_if_asked(true);
}

}  // namespace

bool is_profiling() noexcept { return profiled_process != 0 && profiled_process == getpid(); }

void follow_into_child() noexcept {
  profiled_process = detail::in_signal_handler() ? 0 : getpid();
  if (is_profiling()) keep_only_own_row();
}

void save_before_end(bool is_exec) noexcept {
  // A handler may have interrupted anything. Its process ends abruptly.
  if (!is_profiling() || detail::in_signal_handler()) return;
  if (is_exec && detail::process_state.forks != 0 && detail::process_age_ns() < brief_child_ns) {
    return detail::remove_black_box();
  }
  // A handler that has cleared its mask is known only by its frame.
  if (!detail::stack_has_signal_frame()) close_own_rows();
  detail::write_exit_report();
}

void leave() noexcept {
  if (!is_profiling() || detail::in_signal_handler()) return;
  const detail::CancellationGuard no_cancellation;
  profiled_process = 0;
  detail::decline_profiling("Profiling ended early in a process that changed its privileges or its namespaces",
                            "Threads of the library's would be in its way. A program that it runs is profiled again.");
  if (server != nullptr) server->stop();
  detail::write_exit_report();
  detail::give_up_black_box();
  detail::stop_reports();
  set_profiling({});
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_threads;
  while (has_own_threads() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void go_on_after_exec() noexcept {
  if (!is_profiling() || detail::in_signal_handler()) return;
  const int error = errno;
  detail::resume_reports();
  if (!detail::stack_has_signal_frame()) reopen_own_rows();
  errno = error;
}

bool is_serving() noexcept { return server != nullptr && *server; }

void serve_as_daemon() noexcept {
  if (is_profiling()) start_serving(true);
}

bool note_program(const char* name, bool searches_path, char* const* environment) noexcept {
  const detail::CancellationGuard no_cancellation;
  const server_detail::PathText program = server_detail::find_program(name, searches_path);
  if (program.view().empty()) return false;
  const bool keeps_variables =
      has_variable(environment, "LD_PRELOAD=") && has_variable(environment, "OBSERVATORY_BLACK_BOX=");
  server_detail::note_out_of_reach(
      run_folder.view(), program,
      keeps_variables ? server_detail::why_out_of_reach(program.c_str()) : "its environment was cleared");
  return true;
}

}  // namespace observatory::preload

bool observatory::detail::is_preloaded_code(const void* address) noexcept { return preload::is_own_code(address); }
void observatory::detail::start_preloaded() noexcept { preload::start(); }

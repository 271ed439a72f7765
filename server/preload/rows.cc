#include "rows.h"

#include <observatory/phase.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/no_destructor.h"
#include "platform/clocks.h"
#include "platform/sample_signal.h"
#include "platform/this_process.h"
#include "platform/this_thread.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "signal_sets.h"

namespace observatory::preload {
namespace {

// A thread is named soon after it starts, often by another. Within this time its row is renamed, and not replaced.
constexpr std::int64_t naming_time_ns = 100'000'000;

struct ThreadRow {
  pthread_t thread = pthread_self();
  std::int64_t started_ns = detail::monotonic_ns();
  std::optional<Phase> program{};  ///< Only the main thread has it open.
  std::optional<Phase> phase{};
  detail::Node* first_node = nullptr;
};

struct Rows {
  std::mutex lock;
  std::vector<ThreadRow*> open;
};

// Never freed. The child of a fork() has new ones.
constinit Rows* rows = nullptr;
constinit Context program_context;
constinit pthread_key_t own_row_key{};
constinit std::optional<detail::CleanText> inherited_name;

/// A phase whose name starts with an underscore would be hidden.
std::string shown_name(std::string_view name) {
  return name.starts_with('_') ? '(' + std::string(name) + ')' : std::string(name);
}

/// A thread has its creator's name until it is given one. A phase under its namesake would have no row.
std::string row_name(std::string_view thread) {
  return thread == inherited_name->view() || thread == detail::program_name() ? "(unnamed threads)"
                                                                              : shown_name(thread);
}

/// Pools often block every signal in their threads, for the sake of the signals that the program handles.
void let_samples_in() noexcept {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (!is_blanket(blocked) || !detail::samples_with(SIGURG)) return;
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGURG);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

void open_row(bool is_main) noexcept {
  detail::try_allocating([&] {
    auto row = std::make_unique<ThreadRow>();
    const std::lock_guard lock(rows->lock);
    rows->open.push_back(row.get());
    if (is_main) {
      row->program.emplace(shown_name(detail::program_name()));
      program_context = current_context();
    }
    row->phase.emplace(program_context, is_main ? "(main thread)" : row_name(detail::os_thread_name().view()));
    if (const detail::ThreadState* own = detail::state_in_signal_handler())
      row->first_node = own->top.get()->node.get();
    pthread_setspecific(own_row_key, row.release());
  });
}

void close_row(void* row) noexcept {
  const std::unique_ptr<ThreadRow> closed(static_cast<ThreadRow*>(row));
  const std::lock_guard lock(rows->lock);
  std::erase(rows->open, closed.get());
}

}  // namespace

void prepare_rows() noexcept {
  static constinit detail::NoDestructor<Rows> first;
  rows = &*first;
  pthread_key_create(&own_row_key, close_row);
}

void open_program_row() noexcept {
  inherited_name = detail::os_thread_name();
  let_samples_in();
  open_row(true);
}

void open_thread_row() noexcept {
  let_samples_in();
  open_row(false);
}

void close_own_rows() noexcept {
  close_row(pthread_getspecific(own_row_key));
  pthread_setspecific(own_row_key, nullptr);
}

void reopen_own_rows() noexcept {
  if (pthread_getspecific(own_row_key) == nullptr) open_row(gettid() == getpid());
}

void rename_row(pthread_t thread, const char* name) noexcept {
  const std::lock_guard lock(rows->lock);
  const auto found = std::ranges::find(rows->open, thread, &ThreadRow::thread);
  if (found == rows->open.end()) return;
  ThreadRow& row = **found;
  detail::Node* node = row.first_node;
  if (node == nullptr || node->path->parent == nullptr || detail::monotonic_ns() - row.started_ns > naming_time_ns) {
    if (thread == pthread_self()) detail::try_allocating([&] { row.phase.emplace(program_context, row_name(name)); });
    return;
  }
  const detail::SuppressRecording suppress;
  detail::try_allocating([&] {
    node->path = &detail::path_under(*node->path->parent, detail::intern_name(row_name(name)));
    node->path_id = node->path->id;
  });
}

void keep_only_own_row() noexcept {
  // Another thread may have been changing the parent's.
  detail::try_allocating([] {
    rows = std::make_unique<Rows>().release();
    if (void* own = pthread_getspecific(own_row_key)) rows->open.push_back(static_cast<ThreadRow*>(own));
  });
  detail::ready_thread();
}

bool has_one_thread() noexcept {
  const std::lock_guard lock(rows->lock);
  return rows->open.size() <= 1;
}

}  // namespace observatory::preload

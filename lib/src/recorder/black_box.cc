#include "recorder/black_box.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "base/locks.h"
#include "model/profile_words.h"
#include "platform/box_file.h"
#include "platform/output_file.h"
#include "platform/this_process.h"
#include "recorder/box/notes.h"
#include "recorder/describe.h"
#include "recorder/process_state.h"
#include "recorder/registry/paths.h"
#include "recorder/registry/problems.h"
#include "recorder/thread_list.h"
#include "recorder/thread_state.h"

namespace observatory::detail {
namespace {

/// Set at the start, and never freed. The paths have room for any name, so that the child of a fork() need not
/// allocate.
struct BoxPlace {
  std::string folder;
  std::string path{};
  std::string hidden_path{};
  std::string program{CleanText::name(program_name()).view()};
  std::string host{CleanText(host_name()).view()};
  bool keeps_all = environment_variable("OBSERVATORY_BLACK_BOX_KEEP") == "all";
  /// Not this process's after a clone() that ran no fork handlers, and zero once it has been given up.
  std::atomic<ProcessId> pid{0};
  std::atomic<bool> has_file{false};
  box::Note* process_note = nullptr;
};

constinit BoxPlace* box_place = nullptr;

void record_box_failure(int error) noexcept {
  record_problem(ProblemKind::black_box_failed, box_place->folder, box::failure_text(error));
}

/// Ids repeat across exec() and in each pid namespace, so a name has the start to the nanosecond.
void name_box() noexcept {
  const std::int64_t started_ns = process_state.started_unix_ns;
  const auto name = [&](std::string& path, std::string_view start) {
    path.assign(box_place->folder).append(start);
    for (const std::int64_t number : {started_ns, std::int64_t{box_place->pid.load()}}) {
      std::array<char, 20> digits{};
      path.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr) += '-';
    }
    path.pop_back();
    path.append(box::extension);
  };
  name(box_place->path, "/");
  name(box_place->hidden_path, "/.");
}

void make_box_file(box::State state) noexcept {
  box_place->pid = ProcessId{process_state.pid};
  box_place->has_file = false;
  name_box();
  if (box::header == nullptr) return record_box_failure(ENOMEM);
  box::Header& header = *box::header;
  header.state = state;
  header.found_dead_ns = 0;
  header.started_unix_ns = static_cast<std::uint64_t>(process_state.started_unix_ns.load());
  header.active_ns = header.started_ns = static_cast<std::uint64_t>(process_state.started_ns.load());
  // The child has all its cells, also those that its parent's disk had no room for.
  if (header.failure == ENOSPC) header.failure = 0;
  note_process();
  if (!box_place->keeps_all) prune_box_files(box_place->folder.c_str());
  const int error = header.failure != 0 ? static_cast<int>(header.failure)
                                        : move_into_box_file(&header, header.used_bytes, box_place->hidden_path.c_str(),
                                                             box_place->path.c_str());
  box_place->has_file = error == 0;
  if (error != 0) record_box_failure(error);
}

void write_recorder_layout() noexcept {
  static constinit std::atomic<bool> has_layout{false};
  constexpr std::size_t durations = OBS_OFFSET(Node, durations);
  const Durations::Offsets in_durations = Durations::offsets();
  box::write_layout(has_layout, {{"block.size", OBS_OFFSET(BlockHeader, size)},
                                 {"block.items", sizeof(BlockHeader)},
                                 {"thread.top", OBS_OFFSET(ThreadState, top)},
                                 {"thread.fast_limit", OBS_OFFSET(ThreadState, fast_limit)},
                                 {"thread.in_transition", OBS_OFFSET(ThreadState, in_transition)},
                                 {"thread.last_stamp", OBS_OFFSET(ThreadState, last_stamp)},
                                 {"thread.clock", OBS_OFFSET(ThreadState, clock)},
                                 {"thread.bottom", OBS_OFFSET(ThreadState, bottom)},
                                 {"thread.stack", OBS_OFFSET(ThreadState, stack)},
                                 {"thread.newest_node", OBS_OFFSET(ThreadState, newest_node)},
                                 {"node.older", OBS_OFFSET(Node, older)},
                                 {"node.path", OBS_OFFSET(Node, path_id)},
                                 {"node.self", OBS_OFFSET(Node, self)},
                                 {"node.untimed_calls", OBS_OFFSET(Node, untimed_calls)},
                                 {"node.over_budget_calls", OBS_OFFSET(Node, over_budget_calls)},
                                 {"node.counters", OBS_OFFSET(Node, counters)},
                                 {"node.sum", durations + in_durations.sum},
                                 {"node.pending", durations + in_durations.pending},
                                 {"node.bins", durations + in_durations.block},
                                 {"node.max", durations + in_durations.max},
                                 {"counter.key", OBS_OFFSET(CounterCell, key)},
                                 {"counter.value", OBS_OFFSET(CounterCell, value)},
                                 {"counter.next", OBS_OFFSET(CounterCell, next)},
                                 {"frame.bytes", sizeof(Frame)},
                                 {"frame.token", OBS_OFFSET(Frame, token)},
                                 {"frame.node", OBS_OFFSET(Frame, node)},
                                 {"frame.start", OBS_OFFSET(Frame, start)},
                                 {"frame.detail", OBS_OFFSET(Frame, detail)},
                                 {"frame.wall_start", OBS_OFFSET(Frame, wall_start)},
                                 {"frame.resumed", OBS_OFFSET(Frame, resumed_ns)},
                                 {"mark.step", token_step},
                                 {"mark.detail", has_detail},
                                 {"mark.wall_start", has_wall_start},
                                 {"mark.placeholder", is_placeholder},
                                 {"mark.suspended", was_suspended},
                                 {"mark.untimed", is_untimed},
                                 {"mark.no_recursion", is_resumed | is_detached}});
}

bool owns_box() noexcept { return box_place != nullptr && box_place->pid == process_id(); }

}  // namespace

void prepare_black_box() noexcept {
  const std::string_view folder = environment_variable("OBSERVATORY_BLACK_BOX");
  if (folder.empty()) return;
  try_allocating([&] {
    auto place = std::make_unique<BoxPlace>();
    place->folder = (folder.starts_with('/') ? "" : current_folder() + '/').append(folder);
    constexpr std::size_t longest_name = 64;
    for (std::string* path : {&place->path, &place->hidden_path}) path->reserve(place->folder.size() + longest_name);
    box_place = place.release();
  });
  if (box_place == nullptr || !box::open_arena(record_box_failure)) return;
  write_recorder_layout();
  note_path(root_path);
}

void open_black_box() noexcept {
  if (box_place == nullptr) return;
  make_private_folder(box_place->folder.c_str());
  make_box_file(box::recording);
}

void reopen_black_box_in_child() noexcept {
  if (box_place == nullptr || box_place->pid == 0) return;
  if (box::header != nullptr) box::forget_parents_notes();
  all_threads.for_each([](ThreadState& thread) {
    thread.box_note = nullptr;
    note_thread(thread);
    // Also a count inside a phase then takes the general path once, and so tells that the child records.
    thread.flags |= ended_elsewhere;
  });
  make_box_file(box::blank);
}

bool wants_black_box() noexcept { return owns_box(); }

std::string black_box_dump_path() {
  return box_place->path.substr(0, box_place->path.size() - box::extension.size()) + ".json";
}

void check_black_box() noexcept {
  if (!owns_box() || !box_place->has_file || identify_file(box_place->path.c_str()) || errno != ENOENT) return;
  if (box_place->has_file.exchange(false)) {
    record_problem(ProblemKind::black_box_failed, box_place->folder, "its file has been deleted or moved");
  }
}

void mark_black_box_exited() noexcept {
  if (!owns_box() || box::header == nullptr) return;
  box::header->active_ns = static_cast<std::uint64_t>(wall_ns());
  box::header->state = box::exited;
}

bool has_whole_black_box() noexcept { return box_place->has_file && box::header->failure == 0; }

void remove_black_box() noexcept {
  if (box_place != nullptr && box_place->has_file.exchange(false)) remove_file(box_place->path.c_str());
}

void give_up_black_box() noexcept {
  if (box_place != nullptr) box_place->pid = 0;
}

void mark_black_box_recording() noexcept {
  std::uint64_t blank = box::blank;
  if (box::header != nullptr) box::header->state.compare_exchange_strong(blank, box::recording);
}

void note_process() noexcept {
  if (box::header == nullptr) return;
  const std::lock_guard lock(locks->registry);
  const std::string_view label = process_label();
  const std::string_view clock = clock_name();
  const bool is_profiled = std::ranges::any_of(
      profile_switches, [](const ProfileSwitch& row) { return process_state.wanted_profiling.*row.member; });
  box::write_note(box_place->process_note, box::NoteKind::process, [&](box::Fields& fields) {
    fields.word(static_cast<std::uint64_t>(box_place->pid)).text(box_place->program).text(box_place->host);
    fields.text(label).text(clock).word(is_profiled ? 1 : 0);
  });
}

void note_budgets() noexcept {
  if (box::header == nullptr) return;
  const std::lock_guard lock(locks->registry);
  for (std::uint32_t id = last_path_id(); id > 0; --id) note_path(path_by_id(id));
}

void note_thread(ThreadState& thread) noexcept {
  box::write_note(thread.box_note, box::NoteKind::thread, [&](box::Fields& fields) {
    fields.word(thread.serial).word(thread.id).text(thread.name ? thread.name->view() : "").address(&thread);
  });
}

void note_retired_path(std::uint32_t id, const PathTotals& totals) noexcept {
  const auto fill = [&](box::Fields& fields) {
    fields.word(id);
    for (const Measure* row : {&measure::self_ns, &measure::calls, &measure::duration_sum_ns,
                               &measure::over_budget_calls, &measure::allocated_bytes, &measure::freed_bytes}) {
      fields.real(static_cast<double>(totals[*row]));
    }
    fields.word(totals.ever.max_ns).word(totals.first_bin).array(totals.bins);
    for (const auto& [slot, amount] : totals.counters) fields.word(slot).word(amount);
  };
  box::write_note(path_by_id(id).retired_box_note, box::NoteKind::retired_path, fill, box::Counts::with_retirement);
}

void note_retirement(ThreadState& thread) noexcept {
  if (box::header == nullptr) return;
  box::header->active_ns = static_cast<std::uint64_t>(wall_ns());
  box::commit_retirement(thread.box_note);
}

}  // namespace observatory::detail

// What the numbers mean, in the plainest terms: every tick and byte is charged at once to every ledger it concerns.
#pragma once

#include <observatory/settings.h>

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace observatory::model {

using Path = std::vector<std::string>;

/// Which rows exist, and so where a call goes.
class Tree {
 public:
  explicit Tree(const Limits& limits) : limits_(limits) {}

  Path under(const Path& parent, const std::string& name) {
    if (!parent.empty() && parent.back() == name) return parent;
    Path path(parent.begin(), std::ranges::find(parent, "(overflow)"));
    const bool real = path == parent;
    path.push_back(name);
    if (real && (rows_.contains(path) || try_add(path))) return path;
    path.back() = "(overflow)";
    if (path.size() == 1) return {"(overflow)", name};
    const Path group = path;
    path.push_back(name);
    const std::size_t new_rows = 2 - overflow_rows_.count(group) - overflow_rows_.count(path);
    if (overflow_rows_.size() + new_rows > 2 * limits_.paths) return {"(overflow)", name};
    overflow_rows_.insert({group, path});
    return path;
  }

 private:
  bool try_add(const Path& path) {
    const bool deep = path.size() > 3;
    const bool recursive = std::set(path.begin(), path.end()).size() != path.size();
    if (path.size() > limits_.depth || std::cmp_greater(std::ranges::count(path, path.back()), limits_.repeats) ||
        rows_.size() >= limits_.paths || (deep && deep_ >= limits_.paths - limits_.paths / 10) ||
        (recursive && recursive_ >= limits_.paths / 2)) {
      return false;
    }
    deep_ += deep ? 1 : 0;
    recursive_ += recursive ? 1 : 0;
    return rows_.insert(path).second;
  }

  Limits limits_;
  std::set<Path> rows_;
  std::set<Path> overflow_rows_;
  std::size_t deep_ = 0;
  std::size_t recursive_ = 0;
};

struct Row {
  std::uint64_t calls = 0;
  std::uint64_t self_ns = 0;
  std::uint64_t wait_ns = 0;
  std::uint64_t tokens = 0;
  std::uint64_t own_bytes = 0;
  std::vector<std::uint64_t> durations{};
};

using Ledger = std::map<Path, Row>;

struct Peaks {
  std::uint64_t above_start = 0;
  std::uint64_t absolute = 0;
};

/// What one Capture has seen.
struct Run {
  Tree tree;
  Ledger ledger{};
  std::vector<Path> stack{{}};
};

struct Call {
  std::string name{};
  Path path{};
  std::uint64_t start_ns = 0;
  bool recurses = false;
  bool resumed = false;  ///< The call below is not its caller.
  std::uint64_t start_bytes = 0;
  std::uint64_t outer_bytes = 0;
  std::optional<std::uint64_t> peak_bytes{};
  std::optional<Run> capture{};
  std::uint64_t turn_start_ns = start_ns;
};

/// A call's stay on one thread.
struct Turn {
  std::uint64_t thread = 0;
  Path path{};
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;

  bool operator<(const Turn& other) const {
    return std::tie(thread, start_ns, duration_ns, path) <
           std::tie(other.thread, other.start_ns, other.duration_ns, other.path);
  }
};

struct Turns {
  std::set<Turn> all{};
  std::set<Turn> traced{};  ///< The trace must have these, and may have others in its kept runs.
};

/// The open calls of a thread or of a suspended task.
struct Strand {
  std::vector<Call> calls{};
  std::uint64_t live_bytes = 0;
  std::uint64_t thread = 0;

  [[nodiscard]] Path path() const { return calls.empty() ? Path() : calls.back().path; }
};

class Process {
 public:
  explicit Process(const Limits& limits) : limits_(limits), tree_(limits) {}

  Ledger since_start;
  Ledger since_reset;
  Ledger since_mark;
  std::vector<Strand> threads;
  std::list<Strand> suspended;

  void enter(Strand& thread, const Path& parent, const std::string& name, bool captured) {
    const Path path = tree_.under(parent, name);
    const bool recurses = parent == thread.path() && path == parent;
    thread.calls.push_back({name, path, now_ns_, recurses, false, thread.live_bytes});
    if (captured) thread.calls.back().capture = Run{Tree(limits_)};
    tell_captures_of(thread, name);
  }

  /// Gives the ledger of a Capture.
  std::optional<Ledger> leave(Strand& thread) {
    Call& call = thread.calls.back();
    charge(thread, [](Row& row) { ++row.calls; });
    for (Ledger* ledger : {&since_start, &since_reset, &since_mark}) {
      if (!call.recurses) (*ledger)[call.path].durations.push_back(now_ns_ - call.start_ns);
    }
    file_peak(finished_peaks_, call);
    file_turn(finished_turns_, thread, call, shortest_traced_ns);
    if (call.resumed) thread.live_bytes = call.outer_bytes;
    std::optional<Ledger> capture = call.capture ? std::optional(call.capture->ledger) : std::nullopt;
    thread.calls.pop_back();
    drop_from_captures(thread, 1);
    return capture;
  }

  void advance(std::uint64_t ns) {
    now_ns_ += ns;
    for (Strand& thread : threads) charge(thread, [&](Row& row) { row.self_ns += ns; });
    for (const Strand& task : suspended) {
      for (const Call& call : task.calls) {
        const bool waits = &call == task.calls.data() || !call.recurses;
        for (Ledger* ledger : {&since_start, &since_reset, &since_mark}) (*ledger)[call.path].wait_ns += waits ? ns : 0;
      }
    }
  }

  void count(Strand& thread, std::uint64_t tokens) {
    charge(thread, [&](Row& row) { row.tokens += tokens; });
  }

  void allocate(Strand& thread, std::uint64_t bytes) {
    charge(thread, [&](Row& row) { row.own_bytes += bytes; });
    thread.live_bytes += bytes;
    raise_peaks(thread);
  }

  static void free(Strand& thread, std::uint64_t bytes) {
    if (thread.live_bytes != 0) raise_peaks(thread);
    thread.live_bytes -= std::min(bytes, thread.live_bytes);
  }

  void suspend(Strand& thread, std::size_t depth) {
    const auto first = thread.calls.begin() + static_cast<std::ptrdiff_t>(depth);
    for (auto call = first; call != thread.calls.end(); ++call)
      file_turn(finished_turns_, thread, *call, shortest_traced_ns);
    suspended.push_back({{first, thread.calls.end()}, thread.live_bytes});
    thread.live_bytes = first->resumed ? first->outer_bytes : first->start_bytes;
    thread.calls.erase(first, thread.calls.end());
    drop_from_captures(thread, suspended.back().calls.size());
  }

  /// Resumes the task that has waited longest.
  void resume(Strand& thread) {
    Strand& task = suspended.front();
    task.calls[0].resumed = true;
    task.calls[0].recurses = false;
    task.calls[0].outer_bytes = std::exchange(thread.live_bytes, task.live_bytes);
    for (Call& call : task.calls) {
      tell_captures_of(thread, call.name);
      call.turn_start_ns = now_ns_;
    }
    thread.calls.insert(thread.calls.end(), task.calls.begin(), task.calls.end());
    suspended.pop_front();
  }

  [[nodiscard]] std::map<Path, std::uint64_t> open_calls() const {
    std::map<Path, std::uint64_t> open;
    const auto add = [&](const Strand& strand) {
      for (const Call& call : strand.calls) ++open[call.path];
    };
    std::for_each(threads.begin(), threads.end(), add);
    std::for_each(suspended.begin(), suspended.end(), add);
    return open;
  }

  [[nodiscard]] std::map<Path, Peaks> peaks() const {
    std::map<Path, Peaks> all = finished_peaks_;
    for (const Strand& thread : threads) {
      for (const Call& call : thread.calls) file_peak(all, call);
    }
    return all;
  }

  [[nodiscard]] Turns turns() const {
    Turns turns = finished_turns_;
    for (const Strand& thread : threads) {
      for (const Call& call : thread.calls) file_turn(turns, thread, call, 0);
    }
    return turns;
  }

 private:
  static constexpr std::uint64_t shortest_traced_ns = 50'000;

  void file_turn(Turns& turns, const Strand& thread, const Call& call, std::uint64_t least_traced_ns) const {
    const Turn turn{thread.thread, call.path, call.turn_start_ns, now_ns_ - call.turn_start_ns};
    turns.all.insert(turn);
    if (!call.recurses && turn.duration_ns >= least_traced_ns) turns.traced.insert(turn);
  }

  template <class Change>
  void charge(Strand& thread, Change change) {
    if (thread.calls.empty()) return;
    for (Ledger* ledger : {&since_start, &since_reset, &since_mark}) change((*ledger)[thread.path()]);
    for (Call& call : thread.calls) {
      if (call.capture) change(call.capture->ledger[call.capture->stack.back()]);
    }
  }

  static void tell_captures_of(Strand& thread, const std::string& name) {
    for (Call& call : thread.calls) {
      if (call.capture) call.capture->stack.push_back(call.capture->tree.under(call.capture->stack.back(), name));
    }
  }

  static void drop_from_captures(Strand& thread, std::size_t calls) {
    for (Call& call : thread.calls) {
      if (call.capture) call.capture->stack.resize(call.capture->stack.size() - calls);
    }
  }

  static void raise_peaks(Strand& thread) {
    for (auto call = thread.calls.rbegin(); call != thread.calls.rend(); ++call) {
      call->peak_bytes = std::max({call->peak_bytes.value_or(0), call->start_bytes, thread.live_bytes});
      if (call->resumed) break;
    }
  }

  static void file_peak(std::map<Path, Peaks>& all, const Call& call) {
    if (!call.peak_bytes || call.recurses) return;
    Peaks& peaks = all[call.path];
    peaks.above_start = std::max(peaks.above_start, *call.peak_bytes - call.start_bytes);
    peaks.absolute = std::max(peaks.absolute, *call.peak_bytes);
  }

  Limits limits_;
  Tree tree_;
  std::uint64_t now_ns_ = 0;
  std::map<Path, Peaks> finished_peaks_;
  Turns finished_turns_;
};

}  // namespace observatory::model

// What the numbers mean, in the plainest terms: every tick and byte is charged at once to every ledger it concerns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace observatory::model {

inline constexpr std::size_t depth_limit = 6;
inline constexpr std::size_t repeat_limit = 2;

using Path = std::vector<std::string>;

inline Path under(Path path, const std::string& name) {
  if (!path.empty() && path.back() == name) return path;
  const auto repeats = static_cast<std::size_t>(std::count(path.begin(), path.end(), name));
  if (path.size() >= depth_limit || repeats >= repeat_limit || (!path.empty() && path[0] == "(overflow)")) {
    return {"(overflow)", name};
  }
  path.push_back(name);
  return path;
}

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

struct Call {
  std::string name{};
  Path path{};
  std::uint64_t start_ns = 0;
  bool recurses = false;
  bool resumed = false;  ///< The call below is not its caller.
  std::uint64_t start_bytes = 0;
  std::uint64_t outer_bytes = 0;
  std::optional<std::uint64_t> peak_bytes{};
  std::optional<Ledger> capture{};
};

/// The open calls of a thread or of a suspended task.
struct Strand {
  std::vector<Call> calls{};
  std::uint64_t live_bytes = 0;

  [[nodiscard]] Path path() const { return calls.empty() ? Path() : calls.back().path; }
};

class Process {
 public:
  Ledger since_start;
  Ledger since_reset;
  Ledger since_mark;
  std::vector<Strand> threads;
  std::list<Strand> suspended;

  void enter(Strand& thread, const Path& parent, const std::string& name, bool captured) const {
    const Path path = under(parent, name);
    const bool recurses = parent == thread.path() && path == parent;
    thread.calls.push_back({name, path, now_ns_, recurses, false, thread.live_bytes});
    if (captured) thread.calls.back().capture.emplace();
  }

  /// Gives the ledger of a Capture.
  std::optional<Ledger> leave(Strand& thread) {
    Call& call = thread.calls.back();
    charge(thread, [](Row& row) { ++row.calls; });
    for (Ledger* ledger : {&since_start, &since_reset, &since_mark}) {
      if (!call.recurses) (*ledger)[call.path].durations.push_back(now_ns_ - call.start_ns);
    }
    file_peak(finished_peaks_, call);
    if (call.resumed) thread.live_bytes = call.outer_bytes;
    std::optional<Ledger> capture = std::move(call.capture);
    thread.calls.pop_back();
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
    suspended.push_back({{first, thread.calls.end()}, thread.live_bytes});
    thread.live_bytes = first->resumed ? first->outer_bytes : first->start_bytes;
    thread.calls.erase(first, thread.calls.end());
  }

  /// Resumes the task that has waited longest.
  void resume(Strand& thread) {
    Strand& task = suspended.front();
    task.calls[0].resumed = true;
    task.calls[0].recurses = false;
    task.calls[0].outer_bytes = std::exchange(thread.live_bytes, task.live_bytes);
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

 private:
  template <class Change>
  void charge(Strand& thread, Change change) {
    if (thread.calls.empty()) return;
    for (Ledger* ledger : {&since_start, &since_reset, &since_mark}) change((*ledger)[thread.path()]);
    for (auto capture = thread.calls.begin(); capture != thread.calls.end(); ++capture) {
      if (!capture->capture) continue;
      Path path;
      for (auto call = capture; call != thread.calls.end(); ++call) path = under(path, call->name);
      change((*capture->capture)[path]);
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

  std::uint64_t now_ns_ = 0;
  std::map<Path, Peaks> finished_peaks_;
};

}  // namespace observatory::model

#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "input/reader.h"
#include "output/process_list.h"
#include "routes/other_processes.h"
#include "view/live_folder.h"
#include "view/program_total.h"
#include "view/wall_times.h"

namespace observatory::cli {

/// The sources of `observatory view`. Files and fleets are read once. Programs, and folders that processes record into,
/// are read at each refresh().
/// Threads: one calls refresh(), and any the rest.
class Viewer final : public server_detail::OtherProcesses {
 public:
  /// Throws a Failure for a file or fleet that cannot be read, and if no source at all can.
  Viewer(const std::vector<Source>& sources, ReadOptions options);

  [[nodiscard]] bool is_live() const noexcept { return is_live_; }
  /// Asks each program for its numbers, and adds them up at `deadline` at the latest. A late reply counts next time.
  void refresh(std::chrono::steady_clock::time_point deadline);

  [[nodiscard]] std::size_t size() const noexcept override { return entries_.size(); }
  [[nodiscard]] Snapshot snapshot(Choice choice, const SnapshotOptions& options) const override;
  [[nodiscard]] std::shared_ptr<const server_detail::History> history(Choice choice) const override;
  [[nodiscard]] std::string sources_json(bool with_text) const override;

 private:
  /// What requests read of a source or of the sum. Guarded by `mutex_`.
  struct Shown {
    std::shared_ptr<const Snapshot> snapshot{};  ///< Null for a program that has never answered.
    std::shared_ptr<server_detail::History> history{};
    std::string error{};  ///< Empty while it answers.
    std::shared_ptr<const ProcessList> processes{};
    bool restarted = false;
    bool duplicate = false;   ///< An earlier source is the same process.
    double unwatched_ns = 0;  ///< See ProgramTotal::unwatched().
  };

  struct Followed {
    LiveFolder folder;
    Snapshot sum{};
    LastingProcess process{};
    WallTimes times{};
  };

  struct Entry {
    Source source{};
    Shown shown{};
    std::future<Snapshot> reply{};
    std::unique_ptr<Followed> followed{};
  };

  [[nodiscard]] Shown shown(Choice choice) const;
  void ask_programs();
  void take_reply(Entry& entry);
  void read_folder(Entry& entry);
  void find_running();
  void add_up();
  void add_traces(Snapshot& result, Choice choice, const SnapshotOptions& options) const;
  [[nodiscard]] Snapshot one_thread(Snapshot whole, Choice choice, const SnapshotOptions& options) const;

  ReadOptions options_;
  bool is_live_ = false;
  std::vector<Entry> entries_;
  ProgramTotal programs_;
  mutable std::mutex mutex_;
  Shown sum_;
  LastingProcess sum_process_;
  WallTimes sum_times_;
  WallTimes watched_times_;
};

}  // namespace observatory::cli

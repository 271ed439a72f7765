#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "history/history.h"

namespace observatory::server_detail {

/// What `observatory view` serves in place of its own process: several sources, and their sum. Threads: any.
class OtherProcesses {
 public:
  /// From the parameter `source`. Absent for the sum.
  using Choice = std::optional<std::size_t>;

  virtual ~OtherProcesses() = default;

  [[nodiscard]] virtual std::size_t size() const noexcept = 0;
  /// As observatory::snapshot().
  [[nodiscard]] virtual Snapshot snapshot(Choice choice, const SnapshotOptions& options) const = 0;
  /// Null where there is none.
  [[nodiscard]] virtual std::shared_ptr<const History> history(Choice choice) const = 0;
  /// The value of the key "sources" in /stats.json. Unless `with_text`, it has no label of a process.
  [[nodiscard]] virtual std::string sources_json(bool with_text) const = 0;
};

}  // namespace observatory::server_detail

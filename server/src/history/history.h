// The recent past, kept so that a page opened after a spike still shows it.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace observatory::server_detail {

/// The last ten minutes in steps of one add() each; coarser, then shorter, where that needs more than `max_bytes`.
/// Threads: any.
class History {
 public:
  explicit History(std::size_t max_bytes);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  /// What still fits. Once it is nothing, it stays so.
  enum class Scope { all, phases, nothing };
  [[nodiscard]] Scope scope() const;
  /// Once this is false it stays so, and add() needs no functions.
  [[nodiscard]] bool keeps_functions() const;

  /// Takes a snapshot that counts from the start of the process. While the scope is `phases` it may lack its metrics,
  /// but only one that has them shows whether they fit again.
  void add(const Snapshot& snapshot, bool with_metrics = true);

  /// The body of /stats/internal/<name>. Nothing for an unknown name or a bad parameter.
  /// Throws std::bad_alloc when memory runs out.
  [[nodiscard]] std::optional<std::string> json(std::string_view name,
                                                const std::map<std::string, std::string>& query) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace observatory::server_detail

// The routes. They know no sockets and no threads: whoever holds an Exchange decides where its steps run.
#pragma once

#include <observatory/server.h>
#include <observatory/snapshot.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "http/target.h"
#include "process/held_profile.h"
#include "prometheus/text_format.h"
#include "routes/context.h"
#include "routes/parameters.h"

namespace observatory::server_detail {

/// One request and its response. Unless the constructor answers it, it needs one step(), or two that are window()
/// apart. Threads: one at a time.
class Exchange {
 public:
  /// Quick, and runs none of the host's code. It answers refusals, redirects and the page's files.
  Exchange(std::shared_ptr<const RouteContext> context, const Request& request) noexcept;

  /// Takes a snapshot, which runs the host's callbacks and collectables.
  void step() noexcept;

  [[nodiscard]] bool is_scrape() const noexcept { return route_ == Route::metrics; }
  [[nodiscard]] bool is_health_check() const noexcept { return route_ == Route::health; }
  [[nodiscard]] std::chrono::nanoseconds window() const noexcept { return parameters_.window; }
  /// Whether it has profiling on between its steps, so that destroying it there can take as long as a step.
  [[nodiscard]] bool profiles() const noexcept { return parameters_.profile.has_value(); }
  [[nodiscard]] std::optional<Response>& response() noexcept { return response_; }

 private:
  enum class Route { none, report, pprof, metrics, history, health };

  void choose_source();
  void route();
  void route_to_report(std::string_view path);
  void prepare_to_profile();
  [[nodiscard]] Snapshot close_window();
  void answer(std::string_view content_type, std::string body);
  void answer_encoded(std::string_view content_type, std::string body);
  void answer_from_history();
  void answer_with_profile(const Snapshot& shown);
  void answer_with_text(const Snapshot& shown);
  void answer_with_report(Snapshot shown);
  [[nodiscard]] bool has_format(Format format) const noexcept;
  [[nodiscard]] Snapshot take_snapshot() const;

  std::shared_ptr<const RouteContext> context_;
  Target target_;
  Route route_ = Route::none;
  OtherProcesses::Choice source_;
  std::shared_ptr<const History> history_ = context_->history;
  Parameters parameters_;
  WantedNames wanted_names_;
  bool protobuf_ = false;
  bool gzip_ = false;
  bool is_trusted_ = false;
  std::optional<Snapshot> earlier_;  ///< The start of a window.
  std::optional<HeldProfile> held_profile_;
  std::optional<Response> response_;
};

}  // namespace observatory::server_detail

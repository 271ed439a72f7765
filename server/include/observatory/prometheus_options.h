// How snapshots are exported to Prometheus. This header needs no prometheus-cpp.
#pragma once

#include <observatory/detail/exported_family.h>
#include <observatory/snapshot.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace observatory {

/// A collectable of the host's, such as a Registry. It is made from a shared pointer to one, and so learns to read it
/// with the host's own version of prometheus-cpp. Threads: as a std::shared_ptr.
class HostCollectable {
 public:
  template <class Collectable>
  HostCollectable(std::shared_ptr<Collectable> collectable) noexcept  // NOLINT(google-explicit-constructor)
      : collectable_(std::move(collectable)), read_(read_as<Collectable>) {}

  [[nodiscard]] const void* get() const noexcept { return collectable_.get(); }

  /// Runs Collect(). Nothing if the pointer is null.
  [[nodiscard]] std::vector<detail::ExportedFamily> read() const {
    return collectable_ ? read_(get()) : std::vector<detail::ExportedFamily>();
  }

 private:
  template <class Collectable>
  static std::vector<detail::ExportedFamily> read_as(const void* collectable) {
    std::vector<detail::ExportedFamily> families;
    for (const auto& family : static_cast<const Collectable*>(collectable)->Collect())
      families.push_back(detail::from_host_family(family));
    return families;
  }

  std::shared_ptr<const void> collectable_;
  std::vector<detail::ExportedFamily> (*read_)(const void*);
};

/// Threads: a plain value.
struct PrometheusOptions {
  /// Goes before the names of the program's own metrics, joined by `_`. The names that the library defines and
  /// those from `collectables` stay as they are, so one set of rules and dashboards fits every program.
  std::string prefix{};
  /// Added to every series.
  std::vector<Label> labels{};
  /// Paths that get series of their own. Later ones are summed by phase under `path="(overflow)"`.
  std::size_t max_paths = 1000;
  /// The host's own prometheus-cpp registries, to show beside what Observatory records.
  std::vector<HostCollectable> collectables{};
  /// Export the standard `process_*` metrics. Turn it off if something else in the host exports them.
  bool process_metrics = true;
  /// Give a scraper that asks for protobuf a native histogram for each phase. Prometheus then drops the `_bucket`
  /// series.
  bool native_histograms = false;
};

namespace detail {

/// Hands `sink` what /metrics holds, each family in one or more batches. False if memory ran out, in `sink` too.
OBS_DETAIL_API bool export_families(const PrometheusOptions& options,
                                    const std::function<void(const ExportedFamily& batch, bool first)>& sink) noexcept;

}  // namespace detail
}  // namespace observatory

// How snapshots are exported to Prometheus. This header needs no prometheus-cpp.
#pragma once

#include <observatory/detail/exported_family.h>
#include <observatory/snapshot.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#if __has_include(<prometheus/metric_family.h>)
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#endif

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace observatory {

/// A pointer to a collectable of the host's, such as a Registry. It is made from any smart pointer to one, and so
/// learns to read it with the host's own version of prometheus-cpp. Threads: as a std::shared_ptr.
class HostCollectable : public std::shared_ptr<const ::prometheus::Collectable> {
  using Pointer = std::shared_ptr<const ::prometheus::Collectable>;

 public:
  HostCollectable() noexcept = default;
  HostCollectable(std::nullptr_t) noexcept {}  // NOLINT(google-explicit-constructor)
  template <class Type>
  HostCollectable(std::shared_ptr<Type> collectable) noexcept  // NOLINT(google-explicit-constructor)
      : Pointer(std::move(collectable)), read_(read_as<Type>) {}
  template <class Type>
  HostCollectable(std::unique_ptr<Type> collectable)  // NOLINT(google-explicit-constructor)
      : HostCollectable(std::shared_ptr<Type>(std::move(collectable))) {}

  /// Runs Collect(). Nothing if the pointer is null.
  [[nodiscard]] std::vector<detail::ExportedFamily> read() const {
    return *this && read_ != nullptr ? read_(get()) : std::vector<detail::ExportedFamily>();
  }

 private:
  template <class Type>
  static std::vector<detail::ExportedFamily> read_as(const ::prometheus::Collectable* collectable) {
    // Through a dependent type, so that prometheus-cpp is needed only where this is instantiated.
    const std::conditional_t<std::is_void_v<Type>, void, ::prometheus::Collectable>* dependent = collectable;
    std::vector<detail::ExportedFamily> families;
    for (const auto& family : dependent->Collect()) families.push_back(detail::from_host_family(family));
    return families;
  }

  std::vector<detail::ExportedFamily> (*read_)(const ::prometheus::Collectable*) = nullptr;
};

/// A vector of them, which a vector of plain shared pointers converts to.
struct HostCollectables : std::vector<HostCollectable> {
  using std::vector<HostCollectable>::vector;
  HostCollectables() noexcept = default;
  template <class Type>
  HostCollectables(const std::vector<std::shared_ptr<Type>>& collectables)  // NOLINT(google-explicit-constructor)
      : vector(collectables.begin(), collectables.end()) {}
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
  HostCollectables collectables{};
  /// Export the standard `process_*` metrics. Turn it off if something else in the host exports them.
  bool process_metrics = true;
};

namespace detail {

/// Hands `sink` what /metrics holds, each family in one or more batches. False if memory ran out, in `sink` too.
OBS_DETAIL_API bool export_families(const PrometheusOptions& options,
                                    const std::function<void(const ExportedFamily& batch, bool first)>& sink) noexcept;

}  // namespace detail
}  // namespace observatory

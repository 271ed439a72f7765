#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "prometheus/exported_family.h"
#include "prometheus/label_names.h"

namespace observatory::server_detail {

/// Takes a family in one or more batches of series. `first` marks the first batch of each family.
using FamilySink = std::function<void(const ExportedFamily& batch, bool first)>;

/// Hands series to a sink a bounded batch at a time, so that an export never holds them all. It reuses one batch's
/// strings and vectors for the next. A family with no series is never handed over. Threads: one.
class Batches {
 public:
  Batches(FamilySink sink, ExportedLabels constants) : sink_(std::move(sink)), constants_(std::move(constants)) {}

  /// Ends the family before, if any. Each series of this one has `labels`, whose values are to be filled in.
  void start(std::string name, std::string help, ExportedType type, const ExportedLabels& labels = {});

  /// The next series, to fill in before the next call. Its own labels come first, then the constant ones.
  ExportedSeries& add(std::initializer_list<std::string_view> label_values = {});

  /// The next series of a counter or a gauge.
  void add(std::initializer_list<std::string_view> label_values, double value);

  /// A series of the host's, whose labels may differ from the family's.
  void add(ExportedSeries&& series);

  /// Ends the last family.
  void finish();

  [[nodiscard]] const ExportedLabels& constants() const noexcept { return constants_; }

 private:
  ExportedSeries& next();

  FamilySink sink_;
  ExportedLabels constants_;
  ExportedLabels labels_;
  ExportedFamily batch_;
  std::size_t used_ = 0;
  std::size_t labelled_ = 0;  // How many of batch_.metric already have this family's label names.
  bool first_ = true;
};

}  // namespace observatory::server_detail

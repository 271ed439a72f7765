#include "prometheus/batches.h"

namespace observatory::server_detail {

void Batches::start(std::string name, std::string help, ExportedType type, const ExportedLabels& labels) {
  finish();
  if (type != batch_.type) batch_.metric.clear();
  batch_.name = std::move(name);
  batch_.help = std::move(help);
  batch_.type = type;
  labels_ = labels;
  labels_.insert(labels_.end(), constants_.begin(), constants_.end());
  batch_.of_host = false;
  labelled_ = 0;
  first_ = true;
}

ExportedSeries& Batches::add(std::initializer_list<std::string_view> label_values) {
  ExportedSeries& series = next();
  if (used_ > labelled_) {
    series.label = labels_;
    series.timestamp_ms = 0;
    labelled_ = used_;
  }
  auto label = series.label.begin();
  for (const std::string_view value : label_values) (label++)->value = value;
  return series;
}

void Batches::add(std::initializer_list<std::string_view> label_values, double value) {
  ExportedSeries& series = add(label_values);
  (batch_.type == ExportedType::counter ? series.counter.value : series.gauge.value) = value;
}

void Batches::add(ExportedSeries&& series) {
  series.label.insert(series.label.end(), constants_.begin(), constants_.end());
  next() = std::move(series);
  batch_.of_host = true;
  labelled_ = 0;
}

void Batches::finish() {
  if (used_ == 0) return;
  batch_.metric.resize(std::exchange(used_, 0));
  sink_(batch_, std::exchange(first_, false));
}

ExportedSeries& Batches::next() {
  // Small enough to stay in the processor's cache between being filled and being written.
  constexpr std::size_t batch_size = 64;
  if (used_ == batch_size) finish();
  if (used_ == batch_.metric.size()) batch_.metric.emplace_back();
  return batch_.metric[used_++];
}

}  // namespace observatory::server_detail

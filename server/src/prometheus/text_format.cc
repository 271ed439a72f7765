#include "prometheus/text_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <limits>

namespace observatory::server_detail {
namespace {

constexpr std::size_t number_room = 32;

char* put_text(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

char* put_number(char* out, std::integral auto value) { return std::to_chars(out, out + number_room, value).ptr; }

char* put_number(char* out, double value) {
  if (std::isnan(value)) return put_text(out, "NaN");
  if (std::isinf(value)) return put_text(out, value > 0 ? "+Inf" : "-Inf");
  if (std::abs(value) < 0x1p63) {
    const auto whole = static_cast<std::int64_t>(value);
    if (static_cast<double>(whole) == value) return put_number(out, whole);
  }
  return std::to_chars(out, out + number_room, value).ptr;
}

char* put_label_value(char* out, std::string_view value) {
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') [[unlikely]] {
      *out++ = '\\';
      *out++ = c == '\n' ? 'n' : c;
    } else {
      *out++ = c;
    }
  }
  return out;
}

char* room_in(std::string& space, std::size_t size) {
  if (space.size() < size) space.resize(size);
  return space.data();
}

std::string_view type_word(ExportedType type) {
  if (type == ExportedType::counter) return "counter";
  if (type == ExportedType::gauge) return "gauge";
  if (type == ExportedType::histogram) return "histogram";
  return type == ExportedType::summary ? "summary" : "untyped";
}

}  // namespace

std::string number_text(double value) {
  std::array<char, number_room> text{};
  return {text.data(), put_number(text.data(), value)};
}

std::string host_number_text(double value) {
  if (!std::isfinite(value)) return number_text(value);
  constexpr int digits = std::numeric_limits<double>::max_digits10 - 1;
  std::array<char, number_room> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, digits).ptr};
}

std::string TextFormat::number_label(std::string_view name, double value) const {
  return std::string(name).append("=\"").append(of_host_ ? host_number_text(value) : number_text(value)).append("\",");
}

bool TextFormat::start_family(const ExportedFamily& family) {
  only_suffixes_.clear();
  if (!wanted_.empty() && !wanted_.contains(family.name)) {
    if (family.type != ExportedType::histogram && family.type != ExportedType::summary) return false;
    for (const char* suffix : {"_bucket", "_sum", "_count"}) {
      if (wanted_.contains(family.name + suffix)) only_suffixes_.emplace_back(suffix);
    }
    if (only_suffixes_.empty()) return false;
  }
  if (std::exchange(of_host_, family.of_host) != family.of_host) bounds_.clear();
  body_.append("# HELP ").append(family.name).append(" ").append(family.help);
  body_.append("\n# TYPE ").append(family.name).append(" ").append(type_word(family.type)).append("\n");
  return true;
}

void TextFormat::add(const ExportedFamily& batch, bool first) {
  if (first) is_wanted_ = start_family(batch);
  if (!is_wanted_) return;
  name_ = batch.name;
  for (const ExportedSeries& series : batch.metric) {
    start_series(series);
    if (batch.type == ExportedType::counter) {
      add_sample({}, {}, series.counter.value);
    } else if (batch.type == ExportedType::gauge) {
      add_sample({}, {}, series.gauge.value);
    } else if (batch.type == ExportedType::histogram) {
      add_histogram(series.histogram);
    } else if (batch.type == ExportedType::summary) {
      add_summary(series.summary);
    } else {
      add_sample({}, {}, series.untyped.value);
    }
  }
}

void TextFormat::start_series(const ExportedSeries& series) {
  std::size_t size = 0;
  for (const auto& label : series.label) size += label.name.size() + 2 * label.value.size() + 4;
  char* const start = room_in(label_space_, size);
  char* out = start;
  for (const auto& label : series.label) {
    out = put_text(put_text(out, label.name), "=\"");
    out = put_text(put_label_value(out, label.value), "\",");
  }
  labels_ = {start, out};
  timestamp_ms_ = series.timestamp_ms;
}

template <class Number>
void TextFormat::add_sample(std::string_view suffix, std::string_view last_label, Number value) {
  if (!only_suffixes_.empty() && std::ranges::count(only_suffixes_, suffix) == 0) return;
  const std::size_t size = name_.size() + suffix.size() + labels_.size() + last_label.size() + 2 * number_room + 4;
  char* const start = room_in(line_space_, size);
  char* out = put_text(put_text(start, name_), suffix);
  if (!labels_.empty() || !last_label.empty()) {
    *out++ = '{';
    out = put_text(put_text(out, labels_), last_label);
    out[-1] = '}';
  }
  *out++ = ' ';
  out = put_number(out, value);
  if (timestamp_ms_ != 0) out = put_number(put_text(out, " "), timestamp_ms_);
  *out++ = '\n';
  body_.append(start, static_cast<std::size_t>(out - start));
}

void TextFormat::add_histogram(const ExportedSeries::Histogram& histogram) {
  const auto& buckets = histogram.bucket;
  if (bounds_.size() < buckets.size()) bounds_.resize(buckets.size(), {std::nan(""), {}});
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    const double bound = buckets[i].upper_bound;
    if (bounds_[i].first != bound) bounds_[i] = {bound, number_label("le", bound)};
    add_sample("_bucket", bounds_[i].second, buckets[i].cumulative_count);
  }
  if (buckets.empty() || buckets.back().upper_bound != std::numeric_limits<double>::infinity()) {
    add_sample("_bucket", "le=\"+Inf\",", histogram.sample_count);
  }
  add_sample("_sum", {}, histogram.sample_sum);
  add_sample("_count", {}, histogram.sample_count);
}

void TextFormat::add_summary(const ExportedSeries::Summary& summary) {
  for (const auto& quantile : summary.quantile) {
    add_sample({}, number_label("quantile", quantile.quantile), quantile.value);
  }
  add_sample("_sum", {}, summary.sample_sum);
  add_sample("_count", {}, summary.sample_count);
}

}  // namespace observatory::server_detail

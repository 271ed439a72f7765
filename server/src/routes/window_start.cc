#include "routes/window_start.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/measures.h"

namespace observatory::server_detail {
namespace {

static_assert(detail::measures.size() <= 64, "one word says which are present");

class WindowPacker {
 public:
  explicit WindowPacker(std::string& out) noexcept : out_(out) {}

  template <class Item>
  void list(const std::vector<Item>& items) {
    number(items.size());
    for (const Item& each : items) item(each);
  }

 private:
  void number(std::uint64_t value) { protozero::add_varint_to_buffer(&out_, value); }
  // A round number's low bytes are zero.
  void real(double value) { number(__builtin_bswap64(std::bit_cast<std::uint64_t>(value))); }
  void text(const std::string& value) {
    number(value.size());
    out_ += value;
  }
  // Its place among such texts, and the first time the text too.
  void repeated_text(const std::string& value) {
    const auto [entry, added] = places_.try_emplace(value, places_.size());
    number(entry->second);
    if (added) text(value);
  }

  void item(const PhaseStats& phase) {
    text(phase.name);
    number(phase.id);
    number(phase.overflow ? 1 : 0);
    std::uint64_t present = 0;
    for (std::size_t i = 0; i < detail::measures.size(); ++i) {
      if (detail::measures[i].field.find(phase) != nullptr) present |= std::uint64_t{1} << i;
    }
    number(present);
    for (const detail::Measure& measure : detail::measures) {
      if (const std::uint64_t* value = measure.field.find(phase)) number(*value);
    }
    list(phase.excess);
    if (phase.duration) list(phase.duration->buckets);
    list(phase.counters);
    list(phase.functions);
    list(phase.children);
  }

  void item(const FunctionStats& function) {
    repeated_text(function.name);
    repeated_text(function.file);
    number(function.line);
    number(function.cpu_ns);
    list(function.children);
  }

  void item(const Excess& excess) {
    text(excess.key);
    number(excess.high);
    number(excess.low);
  }

  void item(const DurationBucket& bucket) {
    number(bucket.le_ns);
    number(bucket.count);
  }

  void item(const PhaseCounter& counter) {
    text(counter.name);
    number(counter.value);
  }

  void item(const Metric& metric) {
    text(metric.name);
    number(static_cast<std::uint64_t>(metric.type));
    list(metric.series);
  }

  // The id stands for the labels. Each bucket that is not empty is its place from 1, and its count.
  void item(const Series& series) {
    number(series.id);
    number(series.count);
    real(series.value);
    real(series.sum);
    number(series.buckets.size());
    for (std::size_t i = 0; i < series.buckets.size(); ++i) {
      if (series.buckets[i].count == 0) continue;
      number(i + 1);
      number(series.buckets[i].count);
    }
    number(0);
  }

  std::string& out_;
  std::unordered_map<std::string_view, std::size_t> places_;  ///< It points into what has been packed.
};

class WindowUnpacker {
 public:
  explicit WindowUnpacker(const std::string& packed) noexcept : next_(packed.data()), end_(next_ + packed.size()) {}

  template <class Item>
  void list(std::vector<Item>& items) {
    items.resize(number());
    for (Item& each : items) item(each);
  }

 private:
  std::uint64_t number() { return protozero::decode_varint(&next_, end_); }
  double real() { return std::bit_cast<double>(__builtin_bswap64(number())); }
  std::string text() {
    const std::size_t size = number();
    return {std::exchange(next_, next_ + size), size};
  }
  const std::string& repeated_text() {
    const std::size_t place = number();
    if (place == texts_.size()) texts_.push_back(text());
    return texts_[place];
  }

  void item(PhaseStats& phase) {
    phase.name = text();
    phase.id = static_cast<std::uint32_t>(number());
    phase.overflow = number() != 0;
    const std::uint64_t present = number();
    for (std::size_t i = 0; i < detail::measures.size(); ++i) {
      if ((present >> i & 1U) != 0) detail::measures[i].field.store(phase, number());
    }
    list(phase.excess);
    if (phase.duration) list(phase.duration->buckets);
    list(phase.counters);
    list(phase.functions);
    list(phase.children);
  }

  void item(FunctionStats& function) {
    function.name = repeated_text();
    function.file = repeated_text();
    function.line = static_cast<std::uint32_t>(number());
    function.cpu_ns = number();
    list(function.children);
  }

  void item(Excess& excess) {
    excess.key = text();
    excess.high = number();
    excess.low = number();
  }

  void item(DurationBucket& bucket) {
    bucket.le_ns = number();
    bucket.count = number();
  }

  void item(PhaseCounter& counter) {
    counter.name = text();
    counter.value = number();
  }

  void item(Metric& metric) {
    metric.name = text();
    metric.type = static_cast<MetricType>(number());
    list(metric.series);
  }

  void item(Series& series) {
    series.id = number();
    series.count = number();
    series.value = real();
    series.sum = real();
    series.buckets.resize(number());
    for (std::size_t place = number(); place != 0; place = number()) series.buckets[place - 1].count = number();
  }

  const char* next_;
  const char* end_;
  std::vector<std::string> texts_;
};

}  // namespace

WindowStart::WindowStart(Snapshot snapshot) : head_(std::move(snapshot)) {
  std::vector<Metric> metrics = std::exchange(head_.metrics, {});
  std::erase_if(metrics, [](const Metric& metric) { return metric.type == MetricType::gauge; });
  const std::vector<PhaseStats> phases = std::exchange(head_.phases, {});
  const std::vector<FunctionStats> outside_functions = std::exchange(head_.outside_functions, {});
  WindowPacker packer(packed_);
  packer.list(phases);
  packer.list(outside_functions);
  packer.list(metrics);
  packed_.shrink_to_fit();
  head_.threads = std::vector<ThreadStats>();
  head_.slowest = std::vector<SlowestRuns>();
}

Snapshot WindowStart::unpack() const {
  Snapshot snapshot = head_;
  WindowUnpacker unpacker(packed_);
  unpacker.list(snapshot.phases);
  unpacker.list(snapshot.outside_functions);
  unpacker.list(snapshot.metrics);
  return snapshot;
}

}  // namespace observatory::server_detail

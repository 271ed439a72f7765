// Finds, adds and removes the series of a family.
#include <observatory/family.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/locks.h"
#include "base/utf8.h"
#include "features/metrics/packed_labels.h"
#include "features/metrics/start_metrics.h"
#include "recorder/registry/limits.h"
#include "recorder/registry/metric_table.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

using Values = std::span<const LabelValue>;

// Only its address is used. A refused family points here, since null is one whose constructor has not run.
alignas(MetricEntry) constinit char refused_marker = 0;
MetricEntry* refused_family() noexcept { return reinterpret_cast<MetricEntry*>(&refused_marker); }

[[gnu::always_inline]] inline std::uint64_t hash_values(Values values) noexcept {
  std::uint64_t hash = 0;
  for (const LabelValue& value : values) for_each_word(value.text(), [&](auto word) { hash = mix(hash, word); });
  return mix(hash, 0);
}

/// The key of the series with exactly these values, else zero. Takes no lock.
[[gnu::always_inline]] inline SeriesKey find_series(const MetricEntry& family, Values values) noexcept {
  SeriesKey key = 0;
  const SeriesSlot* found = family.by_labels.find(hash_values(values), [&](const SeriesSlot& slot) {
    // These acquires pair with the releases in add_series(), and keep the second read of the key last.
    key = slot.key.load(std::memory_order_acquire);
    const auto& words = slot.packed.load(std::memory_order_acquire)->words;
    const std::atomic<std::uint64_t>* next = words.data();
    const std::atomic<std::uint64_t>* end = next + words.size();
    bool same = true;
    for (const LabelValue& value : values) {
      for_each_word(value.text(), [&](std::uint64_t word) {
        same = same && next != end && (next++)->load(std::memory_order_acquire) == word;
      });
    }
    return same && slot.key.load(std::memory_order_relaxed) == key;
  });
  return found == nullptr ? 0 : key;
}

SeriesKey add_series(MetricEntry& family, Values values) {
  std::vector<Label> labels;
  std::vector<std::uint64_t> words;
  labels.reserve(values.size());
  for (const LabelValue& value : values) {
    labels.push_back({family.shape.labels[labels.size()], std::string(value.text())});
    words.reserve(words.size() + value.text().size() / 8 + 2);
    for_each_word(value.text(), [&](std::uint64_t word) { words.push_back(word); });
  }
  Labels shared(std::move(labels));
  family.by_labels.reserve_one();
  SeriesSlot& slot = vacant_slot(family);
  PackedLabels* packed = slot.packed.load(std::memory_order_relaxed);
  if (packed == nullptr || packed->words.size() < words.size()) {
    packed = new PackedLabels{std::vector<std::atomic<std::uint64_t>>(std::bit_ceil(words.size())), packed};
    slot.packed.store(packed, std::memory_order_release);
  }
  for (std::size_t i = 0; i < words.size(); ++i) packed->words[i].store(words[i], std::memory_order_release);
  slot.hash = hash_values(values);
  const SeriesKey key = occupy(slot, std::move(shared));
  family.by_labels.insert(slot);
  return key;
}

SeriesKey overflow_series(MetricEntry& family) {
  std::array<LabelValue, max_labels> stand_ins;
  stand_ins.fill(overflow_text);
  const Values values(stand_ins.data(), family.shape.labels.size());
  SeriesKey key = find_series(family, values);
  if (key == 0) key = add_series(family, values);
  family.overflow_key = key;
  return key;
}

/// Label values as they are stored.
class CleanValues {
 public:
  explicit CleanValues(Values raw) noexcept : count_(raw.size()) {
    for (std::size_t i = 0; i < count_; ++i) values_[i] = clean_identifier_into(bytes_[i], raw[i].text());
  }
  [[nodiscard]] Values values() const noexcept { return {values_.data(), count_}; }

 private:
  std::array<std::array<char, max_name_bytes>, max_labels> bytes_;
  std::array<LabelValue, max_labels> values_;
  std::size_t count_;
};

/// Whether `count` values can name a series of `family`. If not, the reason is among the problems.
bool accepts_label_count(const MetricEntry* family, std::size_t count) {
  if (family == nullptr) record_problem(ProblemKind::unset_handle, "Family");
  if (family == nullptr || family == refused_family()) return false;
  if (count == family->shape.labels.size() || family->takes_any_labels) return true;
  std::string names;
  for (const std::string& label : family->shape.labels) names += (names.empty() ? "" : ", ") + label;
  record_problem(ProblemKind::wrong_label_count, family->name, names);
  return false;
}

SeriesKey find_or_add_series(MetricEntry* family, const LabelValue* raw, std::size_t count) {
  if (!accepts_label_count(family, count)) return refused_key;
  if (family->shape.labels.empty()) return only_series(*family);
  const CleanValues clean({raw, count});
  // A removal can hide another series from a look-up for a moment, so a miss counts only if none overlapped it.
  const std::uint64_t removals = family->removals;
  const bool full = family->series_count >= limits.series;
  if (const SeriesKey key = find_series(*family, clean.values())) return key;
  SeriesKey key = full && removals % 2 == 0 && removals == family->removals ? family->overflow_key.load() : 0;
  if (key == 0) {
    if (!may_allocate_for(family->name)) return refused_key;
    const std::lock_guard lock(locks->registry);
    if (const SeriesKey known = find_series(*family, clean.values())) return known;
    if (family->series_count < limits.series) {
      key = add_series(*family, clean.values());
      ++family->series_count;
      return key;
    }
    key = overflow_series(*family);
  }
  record_problem(ProblemKind::series_limit, family->name);
  return key;
}

[[gnu::noinline]] SeriesKey series_of_slowly(MetricEntry* family, const LabelValue* raw, std::size_t count) noexcept {
  if (is_reentered("Family::with()")) return refused_key;
  const SuppressRecording suppress;
  return unless_out_of_memory(refused_key, [&] { return find_or_add_series(family, raw, count); });
}

std::optional<std::vector<std::string>> clean_labels(std::string_view name, const std::vector<std::string>& raw) {
  if (raw.size() > max_labels) {
    record_problem(ProblemKind::bad_labels, name, "too many labels, so its records are dropped");
    return std::nullopt;
  }
  std::vector<std::string> labels;
  for (const std::string& text : raw) {
    std::string label(CleanText::name(text).view());
    const auto taken = [&] { return std::find(labels.begin(), labels.end(), label) != labels.end(); };
    if (taken()) record_problem(ProblemKind::bad_labels, name, "the same label twice, so one was renamed");
    while (taken()) label += '_';
    labels.push_back(std::move(label));
  }
  return labels;
}

}  // namespace

MetricEntry* declare_family(MetricType type, std::string_view name, MetricOptions options,
                            const std::vector<std::string>& labels, const std::vector<double>& bounds) noexcept {
  if (is_reentered(name)) return refused_family();
  const SuppressRecording suppress;
  start_metrics();
  return unless_out_of_memory(refused_family(), [&] {
    auto clean = clean_labels(name, labels);
    MetricEntry* family = clean ? declare_metric(name, options, {type, false, std::move(*clean), bounds}) : nullptr;
    return family == nullptr ? refused_family() : family;
  });
}

SeriesKey series_of(MetricEntry* family, const LabelValue* values, std::size_t count) noexcept {
  if (family != nullptr && family != refused_family() && count == family->shape.labels.size()) {
    if (const SeriesKey key = find_series(*family, {values, count})) return key;
  }
  return series_of_slowly(family, values, count);
}

bool remove_series(MetricEntry* family, const LabelValue* values, std::size_t count) noexcept {
  if (is_reentered("Family::remove()")) return false;
  const SuppressRecording suppress;
  if (!unless_out_of_memory(false, [&] { return accepts_label_count(family, count); }) || family->shape.labels.empty())
    return false;
  const CleanValues clean({values, count});
  const std::lock_guard lock(locks->registry);
  const SeriesKey key = find_series(*family, clean.values());
  if (key == 0) return false;
  SeriesSlot& slot = series_slots[slot_of(key)];
  ++family->removals;
  family->by_labels.erase(slot);
  vacate(slot);
  if (key == family->overflow_key) family->overflow_key = 0;
  family->series_count = family->by_labels.size() - (family->overflow_key == 0 ? 0 : 1);
  ++family->removals;
  return true;
}

}  // namespace observatory::detail

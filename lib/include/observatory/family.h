// Metrics with labels.
#pragma once

#include <observatory/metrics.h>

#include <array>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace observatory {

/// Text, a character or an integer, passed to Family::with(). It refers to the text and does not copy it.
class LabelValue {
 public:
  // NOLINTBEGIN(google-explicit-constructor): values are written bare inside braces.
  LabelValue() noexcept : text_("") {}
  LabelValue(std::string_view text) noexcept : text_(text.empty() ? "" : text.data()), size_(text.size()) {}
  LabelValue(const std::string& text) noexcept : LabelValue(std::string_view(text)) {}
  LabelValue(const char* text) noexcept : LabelValue(std::string_view(text == nullptr ? "" : text)) {}
  LabelValue(char letter) noexcept : size_(1), digits_{letter} {}
  template <class Integer, detail::IfInteger<Integer> = 0>
  LabelValue(Integer number) noexcept {
    char* first = digits_.data();
    size_ = static_cast<std::size_t>(std::to_chars(first, first + digits_.size(), +number).ptr - first);
  }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] std::string_view text() const noexcept { return {text_ == nullptr ? digits_.data() : text_, size_}; }

 private:
  const char* text_ = nullptr;
  std::size_t size_ = 0;
  std::array<char, 24> digits_{};
};

namespace detail {
struct MetricEntry;
inline constexpr std::size_t max_labels = 16;

OBS_DETAIL_API MetricEntry* declare_family(MetricType type, std::string_view name, MetricOptions options,
                                           const std::vector<std::string>& labels,
                                           const std::vector<double>& bounds) noexcept;
// A count above max_labels is refused before any value is read.
OBS_DETAIL_HOT_API SeriesKey series_of(MetricEntry* family, const LabelValue* values, std::size_t count) noexcept;
OBS_DETAIL_API bool remove_series(MetricEntry* family, const LabelValue* values, std::size_t count) noexcept;

template <class Range, class Use>
auto use_label_values(const Range& range, Use use) {
  using Element = decltype(*std::begin(range));
  // A range that makes its strings as it goes needs them kept until the look-up.
  using Kept = std::conditional_t<std::is_same_v<std::remove_cv_t<Element>, std::string>, std::string, LabelValue>;
  static_assert(!std::is_same_v<std::decay_t<Element>, char>, "put a single label value in braces");
  std::array<Kept, max_labels> kept;
  std::array<LabelValue, max_labels> values;
  std::size_t count = 0;
  for (auto&& value : range) {
    if (count < max_labels) values[count] = kept[count] = value;
    ++count;
  }
  return use(values.data(), count);
}
}  // namespace detail

/// A cheap, copyable handle of a Counter, Gauge or Histogram with one series for each set of label values.
/// Threads: any.
template <class Handle>
class Family {
 public:
  /// An unset handle, to assign to later.
  constexpr Family() noexcept = default;

  OBS_DETAIL_SWITCHED Family(std::string_view name, std::string_view help,
                             const std::vector<std::string>& labels) noexcept
      : Family(name, MetricOptions{help}, labels) {}
  OBS_DETAIL_SWITCHED Family(std::string_view name, MetricOptions options,
                             const std::vector<std::string>& labels) noexcept
      : entry_(detail::compiled_in ? detail::declare_family(Handle::type, name, options, labels, {}) : nullptr) {
    static_assert(Handle::type != MetricType::histogram, "a family of histograms takes its bounds last");
  }

  OBS_DETAIL_SWITCHED Family(std::string_view name, std::string_view help, const std::vector<std::string>& labels,
                             const std::vector<double>& bounds) noexcept
      : Family(name, MetricOptions{help}, labels, bounds) {}
  OBS_DETAIL_SWITCHED Family(std::string_view name, MetricOptions options, const std::vector<std::string>& labels,
                             const std::vector<double>& bounds) noexcept
      : entry_(detail::compiled_in ? detail::declare_family(Handle::type, name, options, labels, bounds) : nullptr) {
    static_assert(Handle::type == MetricType::histogram, "only a family of histograms takes bounds");
  }

  /// The series with these values, in the order of the labels; made on first use. The handle can be kept.
  [[nodiscard]] OBS_DETAIL_SWITCHED Handle with(std::initializer_list<LabelValue> values) const noexcept {
    return detail::compiled_in ? find(values.begin(), values.size()) : Handle();
  }
  template <class Range>
  [[nodiscard]] OBS_DETAIL_SWITCHED Handle with(const Range& values) const {
    if (!detail::compiled_in) return {};
    return detail::use_label_values(values, [this](auto first, auto count) { return this->find(first, count); });
  }

  /// Forgets a series and says whether it was there. Its old handles stay safe and record nothing.
  OBS_DETAIL_SWITCHED bool remove(
      std::initializer_list<LabelValue> values) const noexcept {  // NOLINT(modernize-use-nodiscard)
    return detail::compiled_in && erase(values.begin(), values.size());
  }
  template <class Range>
  OBS_DETAIL_SWITCHED bool remove(const Range& values) const {  // NOLINT(modernize-use-nodiscard)
    return detail::compiled_in &&
           detail::use_label_values(values, [this](auto first, auto count) { return this->erase(first, count); });
  }

 private:
  Handle find(const LabelValue* values, std::size_t count) const noexcept {
    Handle handle;
    handle.key_ = detail::series_of(entry_, values, count);
    return handle;
  }

  bool erase(const LabelValue* values, std::size_t count) const noexcept {
    return detail::remove_series(entry_, values, count);
  }

  detail::MetricEntry* entry_ = nullptr;
};

}  // namespace observatory

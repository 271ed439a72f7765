#include "black_box/cells.h"

#include <algorithm>
#include <bit>

#include "base/utf8.h"
#include "model/duration_bins.h"
#include "model/saturation.h"

namespace observatory::cli {
namespace {

constexpr std::uint64_t no_key = UINT64_MAX;
constexpr std::uint64_t histogram_key_bit = std::uint64_t{1} << 62;

/// A stamp is twice its nanoseconds, plus one.
std::int64_t ns_of_stamp(std::uint64_t stamp) {
  return checked_time(static_cast<std::uint64_t>(static_cast<std::int64_t>(stamp) >> 1));
}

void add_count(std::uint64_t& sum, std::uint64_t more) noexcept { sum = detail::saturating_sum(sum, more); }

class ThreadCellsReader {
 public:
  ThreadCellsReader(BoxImage& image, const BoxNotes& notes, std::uint64_t address)
      : image_(image), notes_(notes), address_(address) {
    const std::uint64_t clock = field(address, "thread.clock");
    follows_wall_time_ = clock % 4 == 0;
    offset_ns_ = checked_time(static_cast<std::uint64_t>(static_cast<std::int64_t>(clock) >> 2));
  }

  std::int64_t last_record_ns() {
    if (follows_wall_time_) return last_stamp_ns() - offset_ns_;
    // The frames of finished calls still have the wall times at which those began.
    const std::uint64_t step = frame_bytes();
    const std::uint64_t bottom = stack_bottom(step);
    const std::uint32_t frames = image_.half_word(bottom - notes_.layout("block.items") + notes_.layout("block.size"));
    std::int64_t latest_ns = INT64_MIN;
    for (std::uint64_t i = 1; i < frames; ++i) {
      const std::uint64_t frame = bottom + i * step;
      if ((field(frame, "frame.token") & notes_.layout("mark.wall_start")) == 0) continue;
      latest_ns = std::max(latest_ns, ns_of_stamp(field(frame, "frame.wall_start")));
    }
    return latest_ns;
  }

  void read_nodes(std::int64_t until_ns, BoxSums& sums) {
    // It may have read its clock for a transition that its cells do not show.
    const bool is_settled = follows_wall_time_ && field(address_, "thread.fast_limit") != 0 &&
                            !image_.flag(address_ + notes_.layout("thread.in_transition"));
    const std::int64_t settled_ns = is_settled ? until_ns + offset_ns_ : INT64_MIN;
    for (std::uint64_t node = field(address_, "thread.newest_node"); node != 0; node = field(node, "node.older")) {
      PathSums& path = sums.paths[path_of(node)];
      path.self_ns += static_cast<double>(self_ns(node, settled_ns));
      read_durations(node, path);
      path.calls += static_cast<double>(field(node, "node.untimed_calls"));
      path.over_budget_calls += static_cast<double>(field(node, "node.over_budget_calls"));
      for (std::uint64_t cell = node + notes_.layout("node.counters"); cell != 0; cell = field(cell, "counter.next")) {
        const std::uint64_t key = field(cell, "counter.key");
        if (key != no_key) add_count(path.counters[slot_in_key(key)], field(cell, "counter.value"));
      }
      if (const std::uint64_t memory = part(node, "node.memory")) {
        path.allocated_bytes += static_cast<double>(field(memory, "memory.allocated"));
        path.freed_bytes += static_cast<double>(field(memory, "memory.freed"));
      }
    }
  }

  /// After the nodes, so that no call is both finished and open.
  void read_stack(BoxThread& thread) {
    const std::uint64_t step = frame_bytes();
    const std::uint64_t mark_step = notes_.layout("mark.step");
    if (mark_step == 0) box_is_damaged("its layout is not valid");
    const std::uint64_t bottom = stack_bottom(step);
    for (std::uint64_t frame = bottom + step; frame <= field(address_, "thread.top"); frame += step) {
      const std::uint64_t token = field(frame, "frame.token");
      if (frame > field(address_, "thread.top")) break;
      OpenCall call = read_frame(frame, frame - step, token);
      // The calls of a running thread may change faster than they can be read.
      if (field(frame, "frame.token") / mark_step != token / mark_step) break;
      if ((token & notes_.layout("mark.placeholder")) != 0) continue;
      call.id = static_cast<std::uint32_t>(token / mark_step);
      ++thread.sums.paths[call.path].open;
      thread.stack.push_back(std::move(call));
    }
  }

  void read_series(BoxSums& sums) {
    const std::uint64_t pages = part(address_, "thread.series");
    const std::uint64_t directory = pages == 0 ? 0 : field(pages, "series.directory");
    if (directory == 0) return;
    for (const std::uint64_t page : block_items(directory)) {
      // An unused entry leads to a page in the program itself.
      if (image_.holds(page)) read_series_page(page, sums);
    }
    require_unchanged(field(pages, "series.directory") == directory);
  }

 private:
  std::uint64_t field(std::uint64_t object, std::string_view name) { return image_.word(object + notes_.layout(name)); }

  /// Zero if it has none, or its feature is not in use.
  std::uint64_t part(std::uint64_t object, std::string_view name) {
    return notes_.has_layout(name) ? field(object, name) : 0;
  }

  std::uint64_t frame_bytes() {
    if (notes_.layout("frame.bytes") == 0) box_is_damaged("its layout is not valid");
    return notes_.layout("frame.bytes");
  }

  std::uint32_t path_of(std::uint64_t node) { return image_.half_word(node + notes_.layout("node.path")); }
  std::int64_t last_stamp_ns() { return ns_of_stamp(field(address_, "thread.last_stamp")); }

  static void require_unchanged(bool is_unchanged) {
    if (!is_unchanged) throw BadBox("The black box changes faster than it can be read.");
  }

  std::vector<std::uint64_t> block_items(std::uint64_t block) {
    std::vector<std::uint64_t> items;
    const std::uint64_t first = block + notes_.layout("block.items");
    for (const std::uint32_t size = image_.half_word(block + notes_.layout("block.size")); items.size() < size;) {
      items.push_back(image_.word(first + 8 * items.size()));
    }
    return items;
  }

  /// The word is in half nanoseconds. It is odd while the phase runs, and then lacks the present stamp.
  std::uint64_t self_ns(std::uint64_t node, std::int64_t settled_ns) {
    std::uint64_t word = field(node, "node.self");
    if (word % 2 == 1) {
      const std::int64_t until_ns = std::max(settled_ns, last_stamp_ns());
      word = field(node, "node.self");
      if (word % 2 == 1) word += static_cast<std::uint64_t>(until_ns) * 2 + 1;
    }
    return static_cast<std::int64_t>(word) > 0 ? word / 2 : 0;
  }

  /// A bin's word is its count above its number. The latest call's is still in `pending`.
  void read_durations(std::uint64_t node, PathSums& path) {
    const std::uint64_t pending = field(node, "node.pending");
    const std::uint64_t block = field(node, "node.bins");
    if (block == 0) return;
    double most_ns = 0;
    std::uint64_t longest_ns = 0;
    for (std::uint64_t word : block_items(block)) {
      const auto bin = static_cast<std::uint32_t>(word & detail::bin_mask);
      if (bin == (pending & detail::bin_mask)) word = std::max(word, pending);
      const std::uint64_t count = word >> detail::bin_bits;
      if (count == 0) continue;
      add_count(path.bins[bin], count);
      path.calls += static_cast<double>(count);
      longest_ns = std::max(longest_ns, detail::bin_le_ns(bin));
      most_ns += static_cast<double>(count) * static_cast<double>(detail::bin_le_ns(bin));
    }
    require_unchanged(field(node, "node.bins") == block);
    // A call is in the sum and the maximum a few instructions before it is counted.
    const std::uint64_t sum_ns = field(node, "node.sum") / 2;
    path.duration_ns += std::min(static_cast<double>(sum_ns), most_ns);
    path.max_ns = std::max(path.max_ns, std::min(field(node, "node.max"), longest_ns));
    if (const std::uint64_t task = part(node, "node.task")) {
      // A count, and two copies each of the low and the high word, which are written by turns.
      const std::uint64_t sum = task + notes_.layout("task.durations");
      const std::uint64_t low = sum + 8 + image_.word(sum) % 2 * 8;
      path.duration_ns += static_cast<double>(image_.word(low)) + static_cast<double>(image_.word(low + 16)) * 0x1p64;
    }
  }

  /// While the stack moves to a larger block, the top is in one of two.
  std::uint64_t stack_bottom(std::uint64_t step) {
    const std::uint64_t top = field(address_, "thread.top");
    const std::uint64_t items = notes_.layout("block.items");
    for (const std::uint64_t bottom : {field(address_, "thread.stack") + items, field(address_, "thread.bottom")}) {
      if ((top - bottom) / step < image_.half_word(bottom - items + notes_.layout("block.size"))) return bottom;
    }
    box_is_damaged("a thread's top is outside its stack");
  }

  OpenCall read_frame(std::uint64_t frame, std::uint64_t below, std::uint64_t token) {
    const auto has = [&](std::string_view mark) { return (token & notes_.layout(mark)) != 0; };
    const std::uint64_t node = field(frame, "frame.node");
    const std::uint64_t start = field(frame, "frame.start");
    OpenCall call{.path = path_of(node), .recurses = node == field(below, "frame.node") && !has("mark.no_recursion")};
    // Under the CPU clock, the wall time is stored a moment after the call has begun.
    call.is_timed = has("mark.wall_start") || (start != 0 && follows_wall_time_);
    call.is_traced = call.is_timed && !call.recurses && !has("mark.untimed");
    if (call.is_timed) {
      call.start_ns =
          has("mark.wall_start") ? ns_of_stamp(field(frame, "frame.wall_start")) : ns_of_stamp(start) - offset_ns_;
      call.resumed_ns = has("mark.suspended") ? checked_time(field(frame, "frame.resumed")) : call.start_ns;
    }
    if (has("mark.detail")) call.detail = read_detail(field(frame, "frame.detail"));
    return call;
  }

  /// A version, which is odd during a write, a size, and the bytes.
  std::string read_detail(std::uint64_t text) {
    const std::uint64_t version = image_.word(text);
    const std::string raw = image_.bytes(text + 16, std::min(image_.word(text + 8), detail::max_name_bytes + 8));
    return version % 2 == 0 && image_.word(text) == version ? std::string(detail::CleanText(raw).view()) : "";
  }

  /// A cell is a key and a value, which for a histogram leads to its sum and counts.
  void read_series_page(std::uint64_t page, BoxSums& sums) {
    for (std::uint64_t i = 0, count = notes_.layout("series.per_page"); i < count; ++i) {
      const std::uint64_t key = image_.word(page + 16 * i);
      if (key == no_key) continue;
      const std::uint64_t value = image_.word(page + 16 * i + 8);
      SeriesSums& series = sums.series[key];
      if ((key & histogram_key_bit) == 0) {
        series = {value, checked_amount(image_.word(page + notes_.layout("series.fractions") + 8 * i))};
        continue;
      }
      const std::vector<std::uint64_t> words = block_items(value);
      const std::uint64_t sum = notes_.layout("histogram.sum");
      if (sum >= words.size()) box_is_damaged("a histogram has no sum");
      series = {
          0, std::bit_cast<double>(words[sum]), {words.begin() + static_cast<std::ptrdiff_t>(sum) + 1, words.end()}};
    }
  }

  BoxImage& image_;
  const BoxNotes& notes_;
  std::uint64_t address_;
  bool follows_wall_time_ = false;
  std::int64_t offset_ns_ = 0;  ///< Of its timeline, from the wall time.
};

}  // namespace

std::int64_t checked_time(std::uint64_t word) {
  constexpr std::int64_t most_ns = std::int64_t{1} << 60;
  const auto ns = static_cast<std::int64_t>(word);
  if (ns < -most_ns || ns > most_ns) box_is_damaged("a time is out of range");
  return ns;
}

void BoxSums::add(const BoxSums& more) {
  for (const auto& [id, from] : more.paths) {
    PathSums& to = paths[id];
    for (double PathSums::*sum : {&PathSums::self_ns, &PathSums::calls, &PathSums::duration_ns,
                                  &PathSums::over_budget_calls, &PathSums::allocated_bytes, &PathSums::freed_bytes}) {
      to.*sum += from.*sum;
    }
    to.max_ns = std::max(to.max_ns, from.max_ns);
    to.open += from.open;
    for (const auto& [bin, count] : from.bins) add_count(to.bins[bin], count);
    for (const auto& [slot, amount] : from.counters) add_count(to.counters[slot], amount);
  }
  for (const auto& [key, from] : more.series) {
    SeriesSums& to = series[key];
    add_count(to.whole, from.whole);
    to.real += from.real;
    to.counts.resize(std::max(to.counts.size(), from.counts.size()));
    for (std::size_t i = 0; i < from.counts.size(); ++i) add_count(to.counts[i], from.counts[i]);
  }
}

std::vector<BoxThread> list_threads(const BoxNotes& notes) {
  std::vector<BoxThread> threads;
  notes.for_each(box::NoteKind::thread, [&](NoteFields fields, std::uint64_t /*word*/) {
    threads.push_back({fields.word(), fields.word(), fields.text(), fields.word()});
  });
  std::ranges::sort(threads, {}, &BoxThread::serial);
  return threads;
}

std::int64_t last_record_ns(BoxImage& image, const BoxNotes& notes, const BoxThread& thread) {
  return ThreadCellsReader(image, notes, thread.address).last_record_ns();
}

void read_cells(BoxImage& image, const BoxNotes& notes, std::int64_t until_ns, BoxThread& thread) {
  thread.sums = {};
  thread.stack.clear();
  ThreadCellsReader reader(image, notes, thread.address);
  reader.read_nodes(until_ns, thread.sums);
  reader.read_stack(thread);
  reader.read_series(thread.sums);
}

BoxSums read_retired(const BoxNotes& notes) {
  BoxSums sums;
  notes.for_each(box::NoteKind::retired_path, [&](NoteFields fields, std::uint64_t /*word*/) {
    PathSums& path = sums.paths[fields.word()];
    path = {fields.amount(), fields.amount(), fields.amount(), fields.amount(),
            fields.amount(), fields.amount(), fields.word()};
    std::uint64_t bin = fields.word();
    for (const std::uint64_t count : fields.array()) {
      if (bin > detail::bin_mask) box_is_damaged("a duration is out of range");
      if (count != 0) path.bins[static_cast<std::uint32_t>(bin)] = count;
      ++bin;
    }
    while (fields.has_more()) {
      const auto slot = static_cast<std::uint32_t>(fields.word());
      path.counters[slot] = fields.word();
    }
  });
  notes.for_each(box::NoteKind::retired_series, [&](NoteFields fields, std::uint64_t /*word*/) {
    SeriesSums& series = sums.series[fields.word()];
    series = {fields.word(), fields.amount(), fields.array()};
    if (series.counts.empty()) return;
    series.real = std::bit_cast<double>(series.counts.front());
    series.counts.erase(series.counts.begin());
  });
  return sums;
}

}  // namespace observatory::cli

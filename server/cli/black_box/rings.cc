#include "black_box/rings.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "base/utf8.h"

namespace observatory::cli {
namespace {

/// A state, then four words. From its lowest bit up, the state has: busy, is an entry, nine bits for the size of the
/// entry's text, and a ticket. The text is in the words of the slots with the next tickets.
struct Slot {
  static constexpr std::uint64_t bytes = 40;
  [[nodiscard]] bool is_entry() const noexcept { return (state & 2) != 0; }
  [[nodiscard]] std::size_t text_size() const noexcept { return state >> 2 & 0x1ff; }
  [[nodiscard]] std::uint64_t ticket() const noexcept { return state >> 11; }

  std::uint64_t state;
  std::array<std::uint64_t, 4> words;
};

class Ring {
 public:
  Ring(BoxImage& image, NoteFields& fields)
      : image_(image), first_(fields.word()), size_(fields.word()), usable_(image.word(fields.word())) {
    if (usable_ > size_) box_is_damaged("a ring of its trace is not valid");
    // A page that got no room has set the failure by now.
    image.start_pass();
  }

  [[nodiscard]] std::uint64_t usable() const noexcept { return usable_; }

  /// Nothing while it is being written, or if its writer died.
  [[nodiscard]] std::optional<Slot> slot(std::uint64_t ticket) const {
    if (ticket % size_ >= usable_) return std::nullopt;
    const auto word = [&, at = first_ + ticket % size_ * Slot::bytes](std::uint64_t i) {
      return image_.ring_word(at + 8 * i);
    };
    const Slot found{word(0), {word(1), word(2), word(3), word(4)}};
    return found.state % 2 == 0 && word(0) == found.state ? std::optional(found) : std::nullopt;
  }

  /// Nothing if it has been overwritten.
  [[nodiscard]] std::optional<std::string> text_of(const Slot& entry) const {
    std::string text;
    for (std::uint64_t ticket = entry.ticket() + 1; text.size() < entry.text_size(); ++ticket) {
      const std::optional<Slot> part = slot(ticket);
      if (!part || part->ticket() != ticket) return std::nullopt;
      text.append(reinterpret_cast<const char*>(part->words.data()), sizeof part->words);
    }
    text.resize(entry.text_size());
    detail::repair_utf8(text);
    return text;
  }

 private:
  BoxImage& image_;
  std::uint64_t first_;
  std::uint64_t size_;
  std::uint64_t usable_;
};

/// An entry's words: start, duration, path with the thread at bit 32 and flags at bit 56, and the call's id.
/// Gives the end of the latest call that has lost its text.
std::int64_t read_ring(const Ring& ring, RingContents& contents) {
  constexpr std::uint64_t is_thread_name = std::uint64_t{4} << 56;
  std::int64_t lost_ns = INT64_MIN;
  for (std::uint64_t i = 0; i < ring.usable(); ++i) {
    const std::optional<Slot> slot = ring.slot(i);
    if (!slot || !slot->is_entry()) continue;
    const auto& [start, duration, place, id] = slot->words;
    const std::uint64_t thread = place >> 32 & 0xff'ffff;
    const std::int64_t end_ns = checked_time(start) + std::max<std::int64_t>(checked_time(duration), 0);
    std::optional<std::string> text = ring.text_of(*slot);
    if (!text) {
      lost_ns = std::max(lost_ns, end_ns);
    } else if ((place & is_thread_name) != 0) {
      contents.thread_names[thread] = std::move(*text);
    } else {
      contents.calls.push_back({thread, checked_time(start), end_ns, static_cast<std::uint32_t>(place),
                                static_cast<std::uint32_t>(id), std::move(*text)});
    }
  }
  return lost_ns;
}

void add_open_calls(RingContents& rings, const std::vector<BoxThread>& threads, std::int64_t end_ns) {
  std::set<std::tuple<std::uint64_t, std::uint32_t, std::int64_t>> finished;
  for (const RingCall& call : rings.calls) finished.emplace(call.thread, call.id, call.start_ns);
  for (const BoxThread& thread : threads) {
    rings.thread_names[thread.id] = thread.name;
    for (const OpenCall& call : thread.stack) {
      // Once one has ended, so have those inside it.
      if (finished.contains({thread.id, call.id, call.resumed_ns})) break;
      if (call.is_traced)
        rings.calls.push_back({thread.id, call.resumed_ns, end_ns, call.path, call.id, call.detail, true});
    }
  }
}

std::uint32_t index_of_path(std::uint64_t id, const BoxPaths& paths, std::map<std::uint64_t, std::uint32_t>& indices,
                            Trace& trace) {
  if (const auto known = indices.find(id); known != indices.end()) return known->second;
  const BoxPath& path = path_in(paths, id);
  TracePath listed{path.name};
  if (id != 0 && path.parent != 0) listed.parent = index_of_path(path.parent, paths, indices, trace);
  trace.paths.push_back(std::move(listed));
  return indices[id] = static_cast<std::uint32_t>(trace.paths.size() - 1);
}

}  // namespace

RingContents read_rings(BoxImage& image, const BoxNotes& notes) {
  RingContents contents;
  std::uint64_t slots_left = box::file_bytes / Slot::bytes;
  notes.for_each(box::NoteKind::trace, [&](NoteFields fields, std::uint64_t /*word*/) {
    while (fields.has_more()) {
      const std::uint64_t min_duration_ns = fields.word();
      const Ring ring(image, fields);
      if (ring.usable() > std::exchange(slots_left, slots_left - ring.usable()))
        box_is_damaged("its trace is too long");
      const std::int64_t lost_ns = read_ring(ring, contents);
      contents.losses.emplace_back(min_duration_ns, std::max(lost_ns, checked_time(image.word(fields.word()))));
    }
  });
  return contents;
}

Trace build_trace(RingContents rings, const std::vector<BoxThread>& threads, const BoxPaths& paths,
                  std::int64_t start_ns, std::int64_t end_ns) {
  const auto since_start = [&](std::int64_t ns) {
    return static_cast<std::uint64_t>(std::clamp(ns, start_ns, end_ns) - start_ns);
  };
  Trace trace{.end_ns = since_start(end_ns)};
  if (rings.losses.empty()) {
    trace.off_reason = "The black box has no trace: Limits::trace_bytes is zero, or too large for the file.";
    return trace;
  }
  // Each class speaks for the longer ones too.
  std::int64_t lost_ns = INT64_MIN;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile libstdc++'s views.
  for (auto ring = rings.losses.rbegin(); ring != rings.losses.rend(); ++ring) {
    trace.coverage.push_back({ring->first, since_start(lost_ns = std::max(lost_ns, ring->second))});
  }
  std::ranges::reverse(trace.coverage);
  add_open_calls(rings, threads, end_ns);
  // A running process has gone on since.
  std::erase_if(rings.calls, [&](const RingCall& call) { return call.start_ns > end_ns; });
  std::ranges::sort(rings.calls, {}, [&](const RingCall& call) {
    return std::tuple(call.thread, since_start(call.start_ns), ~since_start(call.end_ns), call.path);
  });
  std::map<std::uint64_t, std::uint32_t> indices;
  for (RingCall& call : rings.calls) {
    if (trace.lanes.empty() || trace.lanes.back().thread != call.thread) {
      trace.lanes.push_back({call.thread, rings.thread_names[call.thread]});
    }
    const std::uint64_t from_ns = since_start(call.start_ns);
    trace.lanes.back().calls.push_back({index_of_path(call.path, paths, indices, trace),
                                        call.is_open || call.end_ns > end_ns, from_ns,
                                        since_start(call.end_ns) - from_ns, std::move(call.detail)});
  }
  return trace;
}

}  // namespace observatory::cli

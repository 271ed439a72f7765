#include "history/phase_cells.h"

#include <algorithm>
#include <array>
#include <bit>

#include "model/measures.h"
#include "model/process_times.h"

namespace observatory::server_detail::history {
namespace {

using detail::Measure;

/// A total is worked out from self times, and no window takes a peak from its ends. The heap is with its functions.
constexpr bool has_slot(const Measure& row) {
  return !row.is_peak() && row.key != detail::measure::total_ns.key && row.field.part != detail::PhasePart::heap;
}

constexpr bool changes_in_most_steps(const Measure& row) {
  return row.aggregation == detail::Aggregation::sum && row.in_dump == detail::Presence::always;
}

/// A path's slots: these measures, self time first, and then its flags. Slots that change together
/// are adjacent, which encodes best.
constexpr auto slot_measures = [] {
  std::array<const Measure*, std::ranges::count_if(detail::measures, has_slot)> rows{&detail::measure::self_ns};
  std::size_t next = 1;
  for (const bool often : {true, false}) {
    for (const Measure& row : detail::measures) {
      if (has_slot(row) && row.key != rows[0]->key && changes_in_most_steps(row) == often) rows.at(next++) = &row;
    }
  }
  return rows;
}();
constexpr Slot flags_offset = slot_measures.size();

enum PathFlag : std::uint64_t { is_present = 1, is_incomplete = 2, is_freed_elsewhere = 4, is_idle = 8 };

std::uint64_t flags_of(const PhaseStats& phase) {
  std::uint64_t flags = is_present;
  if (phase.idle) flags |= is_idle;
  if (phase.incomplete) flags |= is_incomplete;
  if (phase.memory && phase.memory->freed_elsewhere) flags |= is_freed_elsewhere;
  return flags;
}

/// A step has its own ends, so the elapsed time needs no slot.
constexpr auto slot_times = std::span(detail::process_times).subspan<1>();
static_assert(detail::process_times[0].key == "elapsed_ns");

// A bucket's bound has five significant bits at most, so a shift and eight bits hold it exactly, in the same order.
std::uint32_t key_of_bound(std::uint64_t le_ns) {
  const auto shift = static_cast<std::uint32_t>(std::bit_width(le_ns >> 8U));
  return shift << 8U | static_cast<std::uint32_t>(le_ns >> shift);
}

std::uint64_t bound_of_key(std::uint32_t key) { return std::uint64_t{key & 0xffU} << (key >> 8U); }

}  // namespace

PhaseCells::PhaseCells(std::pmr::memory_resource* memory)
    : paths(memory),
      names(memory),
      computing(memory),
      memory_(memory),
      root_(memory),
      by_id_(memory),
      name_slots_(memory),
      texts_(memory),
      idle_names_(memory) {}

Slot PhaseCells::intern(std::string_view text) {
  const auto [entry, added] = name_slots_.try_emplace(TrendId().then("name").then(text).value());
  if (added) {
    entry->second = names.make();
    computing.make();
    texts_.emplace_back(text);
  }
  return entry->second;
}

void PhaseCells::sample(const Snapshot& snapshot) {
  if (!first_time_) first_time_ = paths.make(slot_times.size());
  Slot slot = *first_time_;
  for (const detail::ProcessTime& time : slot_times) paths[slot++] = pack_sum(snapshot.*time.member);
  for (const PhaseStats& phase : snapshot.phases) sample(phase, TrendId().then("path"), root_);
}

void PhaseCells::sample(const PhaseStats& phase, TrendId id, Path& parent) {
  id = id.then(phase.name);
  const auto [entry, added] = by_id_.try_emplace(id.value(), memory_);
  Path& path = entry->second;
  if (added) {
    path.name = intern(phase.name);
    path.first = paths.make(flags_offset + 1);
    path.overflow = phase.overflow;
    parent.children.push_back(&path);
  }
  names[path.name] = pack_sum(unpack_sum(names[path.name]) + phase.self_ns);
  computing[path.name] = pack_sum(unpack_sum(computing[path.name]) + phase.computing_ns);
  if (phase.idle) idle_names_.insert(path.name);
  paths[path.first + flags_offset] = flags_of(phase);
  for (Slot offset = 0; offset < slot_measures.size(); ++offset) {
    paths[path.first + offset] = pack_sum(slot_measures[offset]->value(phase));
  }
  if (phase.duration) sample(phase.duration->buckets, path);
  for (const PhaseCounter& counter : phase.counters) {
    const Slot key = intern(counter.name);
    auto known = std::find_if(path.counters.begin(), path.counters.end(), [key](Keyed one) { return one.key == key; });
    if (known == path.counters.end()) known = path.counters.insert(known, {key, paths.make()});
    paths[known->slot] = pack_sum(counter.value);
  }
  for (const PhaseStats& child : phase.children) sample(child, id, path);
}

void PhaseCells::sample(const std::vector<DurationBucket>& buckets, Path& path) {
  path.buckets.reserve(buckets.size());
  auto known = path.buckets.begin();
  for (const DurationBucket& bucket : buckets) {
    const std::uint32_t key = key_of_bound(bucket.le_ns);
    while (known != path.buckets.end() && known->key < key) ++known;
    if (known == path.buckets.end() || known->key != key) {
      known = path.buckets.insert(known, {key, paths.make()});
    }
    paths[known->slot] = bucket.count;
  }
}

void PhaseCells::load(const Values& values, Snapshot& then) const {
  if (!first_time_) return;
  Slot slot = *first_time_;
  for (const detail::ProcessTime& time : slot_times) then.*time.member = unpack_sum(values[slot++]);
  then.phases = children(root_, values);
}

void PhaseCells::load_measures(const Path& path, const Values& values, PhaseStats& phase) {
  for (Slot offset = 0; offset < slot_measures.size(); ++offset) {
    const double value = unpack_sum(values[path.first + offset]);
    if (value != 0) slot_measures[offset]->field.set(phase, value);
  }
  const std::uint64_t flags = values[path.first + flags_offset];
  phase.idle = (flags & is_idle) != 0;
  phase.incomplete = (flags & is_incomplete) != 0;
  if (phase.memory) phase.memory->freed_elsewhere = (flags & is_freed_elsewhere) != 0;
}

std::vector<PhaseStats> PhaseCells::children(const Path& parent, const Values& values) const {
  std::vector<PhaseStats> phases;
  for (const Path* path : parent.children) {
    if (values[path->first + flags_offset] == 0) continue;
    PhaseStats& phase = phases.emplace_back();
    phase.name = name(path->name);
    phase.overflow = path->overflow;
    load_measures(*path, values, phase);
    if (phase.duration) {
      for (const auto [key, slot] : path->buckets) {
        if (values[slot] != 0) phase.duration->buckets.push_back({bound_of_key(key), values[slot]});
      }
    }
    for (const auto [key, slot] : path->counters) {
      if (values[slot] != 0) phase.counters.push_back({std::string(name(key)), unpack_sum(values[slot])});
    }
    phase.children = children(*path, values);
    phase.total_ns = phase.self_ns;
    for (const PhaseStats& child : phase.children) phase.total_ns += child.total_ns;
  }
  return phases;
}

std::optional<Slot> PhaseCells::self_of_path(std::uint64_t id) const {
  const auto entry = by_id_.find(id);
  return entry == by_id_.end() ? std::nullopt : std::optional(entry->second.first);
}

void PhaseCells::add_bounds_of_path(std::uint64_t id, BoundsBySlot& bounds) const {
  const auto entry = by_id_.find(id);
  if (entry == by_id_.end()) return;
  for (const auto [key, slot] : entry->second.buckets) bounds[slot] = bound_of_key(key);
}

std::optional<Slot> PhaseCells::self_of_name(std::uint64_t id) const {
  const auto entry = name_slots_.find(id);
  return entry == name_slots_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace observatory::server_detail::history

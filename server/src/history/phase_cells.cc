#include "history/phase_cells.h"

#include <algorithm>
#include <bit>

namespace observatory::server_detail::history {
namespace {

// Offsets from a path's first slot. Those that change in most steps are adjacent, which encodes best.
namespace field {
enum : Slot { self, calls, timed_calls, timed_ns, allocated, wait, open, max, over_budget, budget, present, count };
}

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
      memory_(memory),
      root_(memory),
      by_id_(memory),
      name_slots_(memory),
      texts_(memory) {}

Slot PhaseCells::intern(std::string_view text) {
  const auto [entry, added] = name_slots_.try_emplace(TrendId().then("name").then(text).value());
  if (added) {
    entry->second = names.make();
    texts_.emplace_back(text);
  }
  return entry->second;
}

void PhaseCells::sample(const std::vector<PhaseStats>& phases) {
  for (const PhaseStats& phase : phases) sample(phase, TrendId().then("path"), root_);
}

void PhaseCells::sample(const PhaseStats& phase, TrendId id, Path& parent) {
  id = id.then(phase.name);
  const auto [entry, added] = by_id_.try_emplace(id.value(), memory_);
  Path& path = entry->second;
  if (added) {
    path.name = intern(phase.name);
    path.first = paths.make(field::count);
    path.overflow = phase.overflow;
    parent.children.push_back(&path);
  }
  names[path.name] += phase.self_ns;
  const auto set = [&](Slot offset, std::uint64_t value) { paths[path.first + offset] = value; };
  set(field::present, 1);
  set(field::self, phase.self_ns);
  set(field::calls, phase.calls);
  set(field::open, phase.open);
  set(field::wait, phase.wait_ns);
  set(field::budget, phase.budget_ns);
  set(field::over_budget, phase.over_budget_calls);
  if (phase.memory) set(field::allocated, phase.memory->allocated_bytes);
  if (phase.duration) {
    set(field::timed_calls, phase.duration->count);
    set(field::timed_ns, phase.duration->sum_ns);
    set(field::max, phase.duration->max_ns.value_or(0));
    sample(phase.duration->buckets, path);
  }
  for (const PhaseCounter& counter : phase.counters) {
    const Slot key = intern(counter.name);
    auto known = std::find_if(path.counters.begin(), path.counters.end(), [key](Keyed one) { return one.key == key; });
    if (known == path.counters.end()) known = path.counters.insert(known, {key, paths.make()});
    paths[known->slot] = counter.value;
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

std::vector<PhaseStats> PhaseCells::tree(const Values& values) const { return children(root_, values); }

std::vector<PhaseStats> PhaseCells::children(const Path& parent, const Values& values) const {
  std::vector<PhaseStats> phases;
  for (const Path* path : parent.children) {
    const auto get = [&](Slot offset) { return values[path->first + offset]; };
    if (get(field::present) == 0) continue;
    PhaseStats& phase = phases.emplace_back();
    phase.name = name(path->name);
    phase.overflow = path->overflow;
    phase.total_ns = phase.self_ns = get(field::self);
    phase.calls = get(field::calls);
    phase.open = get(field::open);
    phase.wait_ns = get(field::wait);
    phase.budget_ns = get(field::budget);
    phase.over_budget_calls = get(field::over_budget);
    if (get(field::allocated) != 0) phase.memory = MemoryStats{.allocated_bytes = get(field::allocated)};
    if (get(field::timed_calls) != 0) {
      phase.duration = DurationStats{.count = get(field::timed_calls), .sum_ns = get(field::timed_ns)};
      if (get(field::max) != 0) phase.duration->max_ns = get(field::max);
      for (const auto [key, slot] : path->buckets) {
        if (values[slot] != 0) phase.duration->buckets.push_back({bound_of_key(key), values[slot]});
      }
    }
    for (const auto [key, slot] : path->counters) {
      if (values[slot] != 0) phase.counters.push_back({std::string(name(key)), values[slot]});
    }
    phase.children = children(*path, values);
    for (const PhaseStats& child : phase.children) phase.total_ns += child.total_ns;
  }
  return phases;
}

std::optional<Slot> PhaseCells::self_of_path(std::uint64_t id) const {
  const auto entry = by_id_.find(id);
  return entry == by_id_.end() ? std::nullopt : std::optional(entry->second.first + field::self);
}

std::optional<Slot> PhaseCells::self_of_name(std::uint64_t id) const {
  const auto entry = name_slots_.find(id);
  return entry == name_slots_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace observatory::server_detail::history

#include "features/captures/run_tree.h"

#include <utility>

#include "recorder/signal_handlers.h"
#include "recorder/registry/metric_table.h"

namespace observatory::detail {
namespace {

// One event adds at most an (overflow) row and its child, or the bins of two calls.
constexpr std::size_t entries_per_event = 2;
constexpr std::size_t max_pooled_entries = 512;

}  // namespace

bool RunTree::make_room(const Name& name) {
  const std::size_t depth = top_ == nullptr ? 0 : static_cast<std::size_t>(top_ - stack_.data());
  const std::size_t entries = std::min({rows_.size() - row_count_, children_.room(), bins_.room(), counters_.room()});
  if (entries >= entries_per_event && depth + 1 < stack_.size()) return true;
  if (!may_allocate_for(name.text)) return false;
  constexpr std::size_t batch = 16;
  if (rows_.size() < row_count_ + entries_per_event) {
    for (std::size_t i = 0; i < batch; ++i) rows_.push_back(std::make_unique<Row>());
  }
  if (depth + 1 >= stack_.size()) stack_.resize(std::max(2 * stack_.size(), batch));
  top_ = &stack_[depth];
  for (SparseTable* table : {&children_, &bins_, &counters_}) {
    if (table->room() < entries_per_event) table->grow();
  }
  return true;
}

bool RunTree::is_small() const noexcept {
  return std::max({rows_.size(), stack_.size(), bins_.entries().size(), counters_.entries().size()}) <=
         max_pooled_entries;
}

bool RunTree::begin(const Path& path, Stamp now) {
  row_count_ = 0;
  top_ = stack_.data();
  children_.clear();
  quota_ = {};
  bins_.clear();
  counters_.clear();
  if (!make_room(*path.name)) return false;
  *top_ = {rows_[row_count_++].get(), &root_path, now};
  restart(now);
  return enter_slowly(path, now);
}

void RunTree::restart(Stamp now) noexcept {
  for (std::uint32_t i = 0; i < row_count_; ++i) rows_[i]->figures = {};
  for (OpenCall* call = stack_.data(); call <= top_; ++call) call->since = now;
  bins_.clear();
  counters_.clear();
  started_ = charged_ = now;
}

const Path* RunTree::find(const Path& parent, const Name& name) noexcept {
  const std::uint64_t* row = children_.find(parent.id, name.id);
  return row == nullptr ? nullptr : &std::bit_cast<Row*>(*row)->path;
}

const Path& RunTree::add(const Path& parent, Name& name) {
  Row& row = *rows_[row_count_];
  children_.at(parent.id, name.id) = std::bit_cast<std::uint64_t>(&row);
  row.figures = {};
  return *new (&row.path) Path(parent, name, row_count_++);
}

bool RunTree::enter_slowly(const Path& path, Stamp now) {
  if (!make_room(*path.name)) return false;
  push(*rows_[place_call(*this, quota_, top_->row->path, *path.name).path->id], path, now);
  return true;
}

std::uint64_t* RunTree::add_bin(std::uint64_t duration_ns) {
  const Row& row = *top_->row;
  if (!make_room(*row.path.name)) return nullptr;
  if (row.figures.timed_calls == 1) ++bins_.at(row.path.id, bin_of(row.figures.max_ns));
  return &bins_.at(row.path.id, bin_of(duration_ns));
}

void RunTree::add_wait(std::uint64_t wait_ns) noexcept {
  if (!recurses()) top_->row->figures.wait_ns += std::min(wait_ns, ns_between(started_, charged_));
}

bool RunTree::count(SeriesKey key, std::uint64_t amount) {
  if (!make_room(*top_->path->name)) return false;
  counters_.at(top_->row->path.id, slot_of(key)) += amount;
  return true;
}

void RunTree::add_peak(Peak above_start, Peak absolute, const SharedText* detail) {
  if (recurses()) return;
  Row& row = *top_->row;
  if (!std::exchange(row.figures.has_peaks, true)) row.peaks.peak = row.peaks.absolute_peak = {};
  row.peaks.add_peak(above_start, absolute, [&](std::string& kept) {
    SharedText::Buffer buffer;
    const std::string_view text = detail == nullptr ? std::string_view() : detail->read(buffer);
    kept = text.size() <= kept.capacity() || may_allocate_for(row.path.name->text) ? text : std::string_view();
  });
}

void RunTree::resume(Stamp now, std::uint64_t wait_ns) noexcept {
  started_ = now.minus_ns((charged_ - started_).ns() + wait_ns);
  charged_ = now;
  for (OpenCall* call = &stack_[1]; call <= top_; ++call) {
    call->since = now;
    if (!recurses(*call)) call->row->figures.wait_ns += wait_ns;
  }
}

FlatTree RunTree::flat() const {
  FlatTree tree{std::vector<TreeRow>(row_count_), std::vector<PathTotals>(row_count_)};
  for (std::size_t i = 1; i < row_count_; ++i) {
    const auto& [path, figures, peaks] = *rows_[i];
    tree.rows[i] = {.name = path.name, .parent = path.parent->id, .incomplete = path.incomplete};
    PathTotals& totals = tree.totals[i];
    if (figures.has_peaks) totals.ever = peaks;
    totals.ever.max_ns = figures.max_ns;
    if (figures.timed_calls == 1) totals.add_calls(bin_of(figures.max_ns), 1);
    totals[measure::calls] += figures.untimed_calls;
    totals[measure::self_ns] = figures.self_ns;
    totals[measure::wait_ns] = figures.wait_ns;
    totals[measure::duration_sum_ns] = figures.duration_sum_ns;
    totals[measure::over_budget_calls] = figures.over_budget_calls;
    totals[measure::allocated_bytes] = figures.allocated_bytes;
  }
  for (const SparseTable::Entry& entry : bins_.entries()) tree.totals[entry.row()].add_calls(entry.id(), entry.value);
  for (const SparseTable::Entry& entry : counters_.entries())
    tree.totals[entry.row()].add_counter(entry.id(), entry.value);
  return tree;
}

}  // namespace observatory::detail

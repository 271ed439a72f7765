#include "features/captures/run_tree.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace observatory::detail {
namespace {

constexpr std::size_t max_pooled_entries = 512;

}  // namespace

void RunTree::Row::forget() noexcept {
  clear();
  wait_ns = allocated_bytes = blocked_ns = preempted_ns = unexplained_ns = 0;
  peaks.peak = peaks.absolute_peak = {};  // Its text keeps its memory.
}

bool RunTree::may_allocate() noexcept { return may_allocate_ = may_allocate_ || may_allocate_for(name_->text); }

bool RunTree::is_small() const noexcept { return std::max(rows_.size(), stack_.size()) <= max_pooled_entries; }

bool RunTree::begin(const Path& path, Stamp now) {
  name_ = path.name;
  if (rows_.empty()) {
    if (!may_allocate()) return false;
    stack_.resize(1);
    rows_.push_back(std::make_unique<Row>());
    rows_[0]->set_path(rows_[0]->own_path);
  }
  rows_[0]->children.clear();
  row_count_ = 1;
  quota_ = {};
  top_ = stack_.data();
  *top_ = {rows_[0].get(), &root_path, now};
  started_ = now;
  return enter_slowly(path, now);
}

void RunTree::restart(Stamp now) noexcept {
  const bool runs = top_->row->self.read().running();
  for (std::uint32_t i = 0; i < row_count_; ++i) rows_[i]->forget();
  for (OpenCall* call = stack_.data(); call <= top_; ++call) call->since = now;
  if (runs) top_->row->self.start(now);
  started_ = suspended_ = now;
}

const Path* RunTree::find(const Path& parent, const Name& name) noexcept {
  const Node* row = rows_[parent.id]->children.find(name.id);
  return row == nullptr ? nullptr : row->path;
}

const Path& RunTree::add(const Path& parent, Name& name) {
  if (rows_.size() == row_count_) rows_.push_back(std::make_unique<Row>());
  Row& row = *rows_[row_count_];
  row.forget();
  row.children.clear();
  row.set_path(*std::construct_at(&row.own_path, parent, name, row_count_++));
  rows_[parent.id]->children.reserve_one();
  rows_[parent.id]->children.insert(row);
  return row.own_path;
}

bool RunTree::enter_slowly(const Path& path, Stamp now) {
  const Path& parent = top_->row->own_path;
  const bool has_row = rows_.size() > row_count_ && top_->row->children.has_room() && !parent.in_overflow &&
                       path.name != &overflow_name && !quota_.refuses(parent, *path.name);
  const bool stack_is_full = top_ == &stack_.back();
  if ((stack_is_full || !(has_row || parent.name == path.name)) && !may_allocate()) return false;
  if (stack_is_full) {
    const std::size_t depth = stack_.size() - 1;
    stack_.resize(2 * stack_.size());
    top_ = &stack_[depth];
  }
  const std::uint32_t id = place_call(*this, quota_, parent, *path.name).path->id;
  push(*rows_[id], path, now);
  return true;
}

void RunTree::add_wait(std::uint64_t wait_ns) noexcept {
  if (!recurses()) top_->row->wait_ns += std::min(wait_ns, ns_between(started_, top_->since));
}

void RunTree::add_off_cpu(std::uint64_t blocked_ns, std::uint64_t preempted_ns, std::uint64_t unexplained_ns) noexcept {
  top_->row->blocked_ns += blocked_ns;
  top_->row->preempted_ns += preempted_ns;
  top_->row->unexplained_ns += unexplained_ns;
}

bool RunTree::count(SeriesKey key, std::uint64_t amount) {
  CounterCell* cell = top_->row->ensure_counter(key, name_->text);
  if (cell != nullptr) cell->value.add(amount);
  return cell != nullptr;
}

void RunTree::add_peak(Peak above_start, Peak absolute, const SharedText* detail) {
  if (recurses()) return;
  top_->row->peaks.add_peak(above_start, absolute, [&](std::string& kept) {
    SharedText::Buffer buffer;
    const std::string_view text = detail == nullptr ? std::string_view() : detail->read(buffer);
    kept = text.size() <= kept.capacity() || may_allocate() ? text : std::string_view();
  });
}

void RunTree::suspend(Stamp now) noexcept { top_->row->self.stop(suspended_ = now); }

void RunTree::resume(Stamp now, std::uint64_t wait_ns) noexcept {
  started_ = now.minus_ns((suspended_ - started_).ns() + wait_ns);
  top_->row->self.start(now);
  for (OpenCall* call = &stack_[1]; call <= top_; ++call) {
    call->since = now;
    if (!recurses(*call)) call->row->wait_ns += wait_ns;
  }
}

FlatTree RunTree::flat(bool is_split) const {
  FlatTree tree{std::vector<TreeRow>(row_count_), std::vector<PathTotals>(row_count_)};
  for (std::size_t i = 1; i < row_count_; ++i) {
    const Row& row = *rows_[i];
    tree.rows[i] = {.name = row.path->name, .parent = row.path->parent->id, .incomplete = row.path->incomplete};
    PathTotals& totals = tree.totals[i];
    if (row.peaks.peak) totals.ever = row.peaks;
    row.add_calls_to(totals);
    totals[measure::self_ns] = row.self.read().ns_until({});
    totals[measure::wait_ns] = row.wait_ns;
    totals[measure::allocated_bytes] = row.allocated_bytes;
    if (!is_split) continue;
    const std::uint64_t self_ns = row.self.read().ns_until({});
    totals[measure::computing_ns] = self_ns - std::min(self_ns, row.blocked_ns + row.preempted_ns + row.unexplained_ns);
    totals[measure::blocked_ns] = row.blocked_ns;
    totals[measure::preempted_ns] = row.preempted_ns;
  }
  return tree;
}

}  // namespace observatory::detail

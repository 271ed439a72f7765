// Which row a call is recorded in. The process's tree and each Capture's follow these same rules.
#pragma once

#include <cstddef>
#include <optional>

#include "recorder/registry/limits.h"
#include "recorder/registry/paths.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {

/// How much of the limits one tree has used. Threads: whichever may change that tree.
class PathQuota {
 public:
  /// The limit that a new child of `parent` would break.
  [[nodiscard]] std::optional<ProblemKind> refuses(const Path& parent, const Name& name) const noexcept {
    const std::size_t repeats = parent.occurrences_of(name);
    const std::size_t most = limits.paths;
    const bool too_deep = parent.depth >= limits.depth;
    const bool too_many = all_ >= most || (parent.depth >= shallow_depth && deep_ >= most - most / 10);
    if (repeats != 0 || parent.recursive) {
      // Recursion reaches any limit, and raising one would only move the fold. It leaves half the paths to the rest.
      const bool folded = too_deep || too_many || repeats >= limits.repeats || recursive_ >= most / 2;
      return folded ? std::optional(ProblemKind::repeat_limit) : std::nullopt;
    }
    if (too_deep) return ProblemKind::depth_limit;
    return too_many ? std::optional(ProblemKind::path_limit) : std::nullopt;
  }

  void take(const Path& added) noexcept {
    ++all_;
    if (added.depth > shallow_depth) ++deep_;
    if (added.recursive) ++recursive_;
  }

  /// Takes from the allowance for (overflow) rows below the top level, if that has so many left.
  bool try_take_overflow(std::size_t rows) noexcept {
    if (overflow_ + rows > overflow_rows_per_path * limits.paths) return false;
    overflow_ += rows;
    return true;
  }

 private:
  // A tenth of the paths is kept for these, so that a deep explosion cannot hide a phase that starts late.
  static constexpr std::size_t shallow_depth = 3;
  static constexpr std::size_t overflow_rows_per_path = 2;

  std::size_t all_ = 0;
  std::size_t deep_ = 0;
  std::size_t recursive_ = 0;
  std::size_t overflow_ = 0;
};

struct Placement {
  const Path* path;
  std::optional<ProblemKind> limit{};  ///< The one that the call is the first on its stack to pass.
};

/// The row of `name` under the (overflow) child of `ancestor`. Null if it is new and the allowance is used up. Rows at
/// the top level need none, since there is one for each name at most.
template <class Tree>
const Path* overflow_row(Tree& tree, PathQuota& quota, const Path& ancestor, Name& name) {
  const bool named = &name != &overflow_name;
  const Path* group = tree.find(ancestor, overflow_name);
  if (const Path* known = named && group != nullptr ? tree.find(*group, name) : group) return known;
  const std::size_t new_rows = (group == nullptr ? 1 : 0) + (named ? 1 : 0);
  if (ancestor.parent != nullptr && !quota.try_take_overflow(new_rows)) return nullptr;
  if (group == nullptr) group = &tree.add(ancestor, overflow_name);
  return named ? &tree.add(*group, name) : group;
}

/// Direct recursion stays in `parent`. Any other call gets a child of it or, past a limit, a row under the (overflow)
/// child of the deepest real ancestor, so that every ancestor's total is still the time from entry to return.
/// `tree` has find(parent, name), which may give null, and add(parent, name).
template <class Tree>
Placement place_call(Tree& tree, PathQuota& quota, const Path& parent, Name& name) {
  if (parent.name == &name) return {&parent};
  if (const Path* known = tree.find(parent, name)) return {known};
  std::optional<ProblemKind> limit;
  if (!parent.in_overflow && &name != &overflow_name) {
    limit = quota.refuses(parent, name);
    if (!limit) {
      const Path& child = tree.add(parent, name);
      quota.take(child);
      return {&child};
    }
  }
  const Path* ancestor = &parent;
  while (ancestor->in_overflow) ancestor = ancestor->parent;
  if (const Path* row = overflow_row(tree, quota, *ancestor, name)) return {row, limit};
  for (ancestor = &parent; ancestor->parent != nullptr; ancestor = ancestor->parent) ancestor->incomplete = true;
  return {overflow_row(tree, quota, *ancestor, name), ProblemKind::overflow_limit};
}

}  // namespace observatory::detail

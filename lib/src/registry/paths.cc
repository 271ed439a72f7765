#include "registry/paths.h"

#include <memory>

#include "base/hash_index.h"
#include "base/locks.h"
#include "base/stable_list.h"
#include "registry/limits.h"

namespace observatory::detail {
namespace {

constinit StableList<Path> stored_paths;
constinit HashIndex<Path> path_index;
constinit PathQuota process_quota;

std::uint64_t path_hash(const Path& parent, const Name& name) noexcept { return mix(mix(0, parent.id), name.id); }

const Path* find_path(const Path& parent, const Name& name) noexcept {
  return path_index.find(path_hash(parent, name),
                         [&](const Path& path) { return path.parent == &parent && path.name == &name; });
}

const Path& find_or_add_path(const Path& parent, Name& name) {
  if (const Path* known = find_path(parent, name)) return *known;
  auto path = std::make_unique<Path>();
  path->parent = &parent;
  path->name = &name;
  path->id = static_cast<std::uint32_t>(stored_paths.size()) + 1;
  path->depth = parent.depth + 1;
  path->in_overflow = parent.in_overflow || (&parent == &root_path && &name == &overflow_name);
  path->hash = path_hash(parent, name);
  path_index.reserve_one();
  return stored_paths.append(std::move(path), [](Path& added) { path_index.insert(added); });
}

// These rows count against no quota: there is one for each name at most.
const Path& overflow_path(Name& name) {
  const Path& row = find_or_add_path(root_path, overflow_name);
  return &name == &overflow_name ? row : find_or_add_path(row, name);
}

}  // namespace

const Path& path_under(const Path& parent, Name& name) {
  if (parent.name == &name) return parent;
  if (const Path* known = find_path(parent, name)) return *known;

  const std::lock_guard lock(locks->registry);
  if (const Path* known = find_path(parent, name)) return *known;
  if (parent.in_overflow || (&parent == &root_path && &name == &overflow_name)) return overflow_path(name);
  std::size_t repeats = 0;
  for (const Path* above = &parent; above != nullptr; above = above->parent) repeats += above->name == &name ? 1 : 0;
  if (const auto kind = process_quota.refuses(parent.depth + 1, repeats)) {
    record_problem(*kind, name.text);
    return overflow_path(name);
  }
  const Path& path = find_or_add_path(parent, name);
  process_quota.take(path.depth);
  return path;
}

const Path& path_by_id(std::uint32_t id) noexcept { return id == 0 ? root_path : stored_paths[id - 1]; }

std::uint32_t last_path_id() noexcept { return static_cast<std::uint32_t>(stored_paths.size()); }

}  // namespace observatory::detail

#include "recorder/registry/paths.h"

#include <memory>

#include "base/hash_index.h"
#include "base/locks.h"
#include "base/stable_list.h"
#include "recorder/box/notes.h"
#include "recorder/registry/placement.h"

namespace observatory::detail {
namespace {

constinit StableList<Path> stored_paths;
constinit HashIndex<Path> path_index;
constinit PathQuota process_quota;

std::uint64_t path_hash(const Path& parent, const Name& name) noexcept { return mix(mix(0, parent.id), name.id); }

struct ProcessTree {
  static const Path* find(const Path& parent, const Name& name) noexcept {
    return path_index.find(path_hash(parent, name),
                           [&](const Path& path) { return path.parent == &parent && path.name == &name; });
  }

  static const Path& add(const Path& parent, Name& name) {
    auto path = std::make_unique<Path>(parent, name, static_cast<std::uint32_t>(stored_paths.size()) + 1);
    path->hash = path_hash(parent, name);
    path_index.reserve_one();
    return stored_paths.append(std::move(path), [](Path& added) {
      note_path(added);
      path_index.insert(added);
    });
  }
};

}  // namespace

const Path& path_under(const Path& parent, Name& name) {
  if (parent.name == &name) return parent;
  if (const Path* known = ProcessTree::find(parent, name)) return *known;

  const std::lock_guard lock(locks->registry);
  ProcessTree tree;
  const Placement placement = place_call(tree, process_quota, parent, name);
  if (placement.limit) record_problem(*placement.limit, name.text);
  return *placement.path;
}

void note_path(const Path& path) noexcept {
  box::write_note(path.box_note, box::NoteKind::path, [&](box::Fields& fields) {
    fields.word(path.id).word(path.parent == nullptr ? 0 : path.parent->id).text(path.name->text);
    fields.word(path.name->budget_ns.load(std::memory_order_relaxed)).word(path.name->is_idle ? 1 : 0);
  });
}

const Path& path_by_id(std::uint32_t id) noexcept { return id == 0 ? root_path : stored_paths[id - 1]; }

std::uint32_t last_path_id() noexcept { return static_cast<std::uint32_t>(stored_paths.size()); }

}  // namespace observatory::detail

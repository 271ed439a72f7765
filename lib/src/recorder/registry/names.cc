#include "recorder/registry/names.h"

#include <functional>
#include <memory>
#include <string>

#include "base/hash_index.h"
#include "base/locks.h"
#include "base/stable_list.h"
#include "base/utf8.h"
#include "recorder/registry/copy_number.h"
#include "recorder/registry/limits.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

struct StoredName : Name {
  std::string bytes;
};

constinit StableList<StoredName> stored_names;
constinit HashIndex<Name> name_index;

Name& refuse_name(std::string_view text) noexcept {
  record_problem(ProblemKind::name_limit, text);
  return overflow_name;
}

}  // namespace

Name* find_name(std::string_view text) noexcept {
  return name_index.find(std::hash<std::string_view>{}(text), [&](const Name& name) { return name.text == text; });
}

bool names_are_full() noexcept { return stored_names.size() >= limits.names; }

Name& intern_name(std::string_view raw) {
  if (Name* known = find_name(raw)) return *known;
  const CleanText clean = CleanText::name(raw);
  const std::string_view text = clean.view();
  if (text == overflow_text) return overflow_name;
  // Read first: a list that was full before the look-up cannot have gained the name since.
  const bool full = names_are_full();
  if (Name* known = find_name(text)) return *known;
  if (full) return refuse_name(text);

  const std::lock_guard lock(locks->registry);
  if (Name* known = find_name(text)) return *known;
  if (names_are_full()) return refuse_name(text);
  auto name = std::make_unique<StoredName>();
  name->bytes = text;
  name->text = name->bytes;
  name->id = first_name_id() + static_cast<std::uint32_t>(stored_names.size());
  name->hash = std::hash<std::string_view>{}(text);
  name_index.reserve_one();
  return stored_names.append(std::move(name), [](Name& added) { name_index.insert(added); });
}

Name* find_name_by_id(std::uint32_t id) noexcept {
  if (id == overflow_name.id) return &overflow_name;
  const std::uint32_t index = id - first_name_id();
  return index < stored_names.size() ? &stored_names[index] : nullptr;
}

}  // namespace observatory::detail

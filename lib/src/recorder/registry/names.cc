#include "recorder/registry/names.h"

#include <memory>
#include <string>
#include <vector>

#include "base/locks.h"
#include "base/stable_list.h"
#include "base/utf8.h"
#include "model/filter.h"
#include "recorder/registry/copy_number.h"
#include "recorder/registry/limits.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

struct StoredName : Name {
  std::string bytes;
};

constinit StableList<StoredName> stored_names;

struct BudgetPattern {
  std::string text;
  std::uint64_t budget_ns;
};

// Each new name is matched against all of them.
constexpr std::size_t max_budget_patterns = 100;
constinit std::vector<BudgetPattern>* budget_patterns = nullptr;  // Oldest first, under the registry lock.

void apply_budget_patterns(Name& name) noexcept {
  if (name.has_own_budget || budget_patterns == nullptr) return;
  std::uint64_t budget_ns = 0;
  for (const BudgetPattern& pattern : *budget_patterns) {
    if (!name.is_idle && name_matches(name.text, pattern.text)) budget_ns = pattern.budget_ns;
  }
  name.budget_ns = budget_ns;
}

bool set_pattern_budget(std::string_view pattern, std::uint64_t budget_ns) {
  BudgetPattern added{std::string(CleanText::name(pattern).view()), budget_ns};
  const std::lock_guard lock(locks->registry);
  if (budget_patterns == nullptr) budget_patterns = new std::vector<BudgetPattern>;
  std::erase_if(*budget_patterns, [&](const BudgetPattern& old) { return old.text == added.text; });
  if (budget_ns != 0 && budget_patterns->size() == max_budget_patterns) return false;
  if (budget_ns != 0) budget_patterns->push_back(std::move(added));
  for (std::size_t i = 0; i < stored_names.size(); ++i) apply_budget_patterns(stored_names[i]);
  return true;
}

/// Unless the name is past the limit, which is a problem of its own.
template <class Change>
void change_name(std::string_view text, Change change) {
  Name& name = intern_name(text);
  const std::lock_guard lock(locks->registry);
  if (&name != &overflow_name || text == overflow_text) change(name);
}

Name& refuse_name(std::string_view text) noexcept {
  record_problem(ProblemKind::name_limit, text);
  return overflow_name;
}

}  // namespace

std::uint64_t hash_name(std::string_view text) noexcept { return hash_name(text, TextEnds::of(text)); }

[[gnu::hot]] Name* find_name(std::string_view text) noexcept {
  const TextEnds ends = TextEnds::of(text);
  return name_index.find(hash_name(text, ends), [&](const Name& name) {
    if (name.ends.first != ends.first || name.ends.last != ends.last || name.text.size() != text.size()) return false;
    for (std::size_t at = 8; at + 8 < text.size(); at += 8) {
      if (word_at(name.text, at) != word_at(text, at)) return false;
    }
    return true;
  });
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
  name->ends = TextEnds::of(text);
  name->hash = hash_name(text);
  apply_budget_patterns(*name);
  name_index.reserve_one();
  return stored_names.append(std::move(name), [](Name& added) { name_index.insert(added); });
}

bool set_name_budget(std::string_view name, std::uint64_t budget_ns) {
  if (name.find('*') != std::string_view::npos) return set_pattern_budget(name, budget_ns);
  change_name(name, [&](Name& known) {
    known.has_own_budget = true;
    known.budget_ns = budget_ns;
  });
  return true;
}

void set_name_idle(std::string_view name) {
  change_name(name, [](Name& known) {
    known.is_idle = true;
    apply_budget_patterns(known);
  });
}

Name* find_name_by_id(std::uint32_t id) noexcept {
  if (id == overflow_name.id) return &overflow_name;
  const std::uint32_t index = id - first_name_id();
  return index < stored_names.size() ? &stored_names[index] : nullptr;
}

}  // namespace observatory::detail

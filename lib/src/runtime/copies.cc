#include "runtime/copies.h"

#include <observatory/settings.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "platform/module_notes.h"
#include "recorder/registry/copy_number.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {

/// What copies know of each other. They may be of different versions, so its layout never changes.
struct CopyRecord {
  std::atomic<std::uint32_t> number_plus_one;  ///< Zero until the copy has started.
  void (*on_other_copy)(const char* module) noexcept;
};

namespace {

void record_other_copy(const char* module) noexcept {
  const std::string_view path = *module == '\0' ? "the program" : module;
  record_problem(ProblemKind::several_copies, path.substr(path.rfind('/') + 1));
}

}  // namespace

[[gnu::used]] constinit CopyRecord own_copy_record asm("observatory_copy_record"){0, record_other_copy};

// An ELF note leads to the record, since no linker option hides a note as it can a symbol.
asm(R"(.pushsection .note.observatory, "a", %note
       .balign 4
       .long 12, 4, 1
       .asciz "Observatory"
       .hidden observatory_copy_record
       .long observatory_copy_record - .
       .popsection)");

/// The record of the copy that the dynamic linker binds this name to.
OBS_DETAIL_API const CopyRecord* bound_copy_record() noexcept { return &own_copy_record; }

namespace {

// A copy that stands in for others has to be whole, but a static link takes only the objects that something names.
// Start-up leads to all the others that keep state.
[[gnu::used]] constexpr auto* links_the_settings = &set_enabled;

/// Calls `visit(record, module name)` for each copy in the process.
template <class Visit>
void for_each_copy(Visit visit) noexcept {
  for_each_module_note("Observatory", [&](const char* content, const char* module) {
    std::int32_t distance = 0;
    std::memcpy(&distance, content, sizeof distance);
    visit(*reinterpret_cast<CopyRecord*>(reinterpret_cast<std::intptr_t>(content) + distance), module);
  });
}

}  // namespace

bool is_bound_to_this_copy() noexcept {
  // Through a pointer, since a compiler may take a direct call to be to the definition above.
  auto* const volatile bound = &bound_copy_record;
  return bound() == &own_copy_record;
}

bool has_other_copy() noexcept {
  bool found = false;
  for_each_copy(
      [&](const CopyRecord& record, const char* /*module*/) { found = found || &record != &own_copy_record; });
  return found;
}

void meet_other_copies() noexcept {
  const char* own_module = "";
  for_each_copy([&](const CopyRecord& record, const char* module) {
    if (&record == &own_copy_record) own_module = module;
  });
  for_each_copy([&](const CopyRecord& record, const char* module) {
    if (record.number_plus_one == 0) return;
    copy_number = std::max(copy_number, record.number_plus_one.load());
    record.on_other_copy(own_module);
    record_other_copy(module);
  });
  own_copy_record.number_plus_one = copy_number + 1;
}

}  // namespace observatory::detail

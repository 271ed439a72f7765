#include "runtime/copies.h"

#include <link.h>
#include <observatory/settings.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <string_view>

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

CopyRecord* record_in_notes(const char* notes, std::size_t size, std::size_t alignment) noexcept {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view owner = "Observatory\0"sv;
  const auto padded = [&](std::size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const std::size_t content = padded(at + sizeof note + note.n_namesz);
    if (content <= size && std::string_view(notes + at + sizeof note, note.n_namesz) == owner) {
      std::int32_t distance = 0;
      std::memcpy(&distance, notes + content, sizeof distance);
      return reinterpret_cast<CopyRecord*>(reinterpret_cast<std::intptr_t>(notes + content) + distance);
    }
    at = padded(content + note.n_descsz);
  }
  return nullptr;
}

/// Calls `visit(record, module name)` for each copy in the process.
template <class Visit>
void for_each_copy(Visit visit) noexcept {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* state) {
        for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (segment.p_type != PT_NOTE) continue;
          const auto* notes = reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr);
          CopyRecord* record = record_in_notes(notes, segment.p_memsz, std::max<std::size_t>(segment.p_align, 4));
          if (record != nullptr) (*static_cast<Visit*>(state))(*record, module->dlpi_name);
        }
        return 0;
      },
      &visit);
}

}  // namespace

bool is_bound_to_this_copy() noexcept {
  // Through a pointer, since a compiler may take a direct call to be to the definition above.
  auto* const volatile bound = &bound_copy_record;
  return bound() == &own_copy_record;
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

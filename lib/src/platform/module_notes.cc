#include "platform/module_notes.h"

#include <link.h>

#include <cstddef>
#include <span>

namespace observatory::detail {
namespace {

struct NoteSearch {
  std::string_view owner;
  const std::function<void(const char*, const char*)>& visit;
};

const char* find_note(std::string_view owner, const char* notes, std::size_t size) noexcept {
  // Not the segment's alignment: mold puts all notes in one, and those aligned to 8 have no padding.
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const std::size_t content = padded(at + sizeof note + note.n_namesz);
    const bool may_match = content <= size && note.n_namesz == owner.size() + 1;
    if (may_match && std::string_view(notes + at + sizeof note, owner.size()) == owner) return notes + content;
    at = padded(content + note.n_descsz);
  }
  return nullptr;
}

int search_module(dl_phdr_info* module, std::size_t /*size*/, void* state) noexcept {
  const auto& search = *static_cast<const NoteSearch*>(state);
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr);
    const char* content = find_note(search.owner, notes, segment.p_memsz);
    if (content != nullptr) search.visit(content, module->dlpi_name);
  }
  return 0;
}

}  // namespace

void for_each_module_note(std::string_view owner, const std::function<void(const char*, const char*)>& visit) noexcept {
  NoteSearch search{owner, visit};
  dl_iterate_phdr(search_module, &search);
}

}  // namespace observatory::detail

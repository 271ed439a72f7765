#include "modules.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>

namespace observatory::detail {
namespace {

constinit std::array<Module, 1024> known_modules{};
constinit std::atomic<std::uint32_t> modules_claimed{0};

std::span<const ElfW(Phdr)> segments_of(const link_map& loaded, const void* start) noexcept {
  if (*loaded.l_name == '\0') return {reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  constexpr std::size_t smallest_page = 4096;
  const auto& header = *static_cast<const ElfW(Ehdr)*>(start);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return {};
  if (header.e_phoff + header.e_phnum * sizeof(ElfW(Phdr)) > smallest_page) return {};
  return {reinterpret_cast<const ElfW(Phdr)*>(static_cast<const char*>(start) + header.e_phoff), header.e_phnum};
}

/// It tells a module from a rebuilt one at the same path. Empty if it has none.
std::string_view loaded_build_id(const link_map& loaded, const void* start) noexcept {
  for (const ElfW(Phdr) & segment : segments_of(loaded, start)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::size_t step = std::max<std::size_t>(segment.p_align, 4);
    const auto padded = [step](std::size_t size) { return (size + step - 1) / step * step; };
    std::string_view notes(reinterpret_cast<const char*>(loaded.l_addr + segment.p_vaddr), segment.p_memsz);
    while (notes.size() >= sizeof(ElfW(Nhdr))) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes.data());
      const std::size_t text_at = padded(sizeof note + note.n_namesz);
      if (text_at + note.n_descsz > notes.size()) break;
      if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
        return notes.substr(text_at, note.n_descsz);
      }
      notes.remove_prefix(std::min(notes.size(), padded(text_at + note.n_descsz)));
    }
  }
  return {};
}

/// Asks the kernel which file the first segment is mapped from. `file` is all NULs, and keeps one.
void read_mapped_file(const link_map& loaded, const void* start, std::span<char> file) noexcept {
  const auto segments = segments_of(loaded, start);
  const auto first = std::ranges::find(segments, ElfW(Word){PT_LOAD}, &ElfW(Phdr)::p_type);
  if (first == segments.end()) return;
  const std::uintptr_t page = getauxval(AT_PAGESZ);
  const std::uintptr_t address = loaded.l_addr + first->p_vaddr;
  std::array<char, 64> link{"/proc/self/map_files/"};
  char* end = std::to_chars(link.data() + std::strlen(link.data()), &link[40], address / page * page, 16).ptr;
  *end++ = '-';
  std::to_chars(end, &link.back(), (address + first->p_filesz + page - 1) / page * page, 16);
  if (readlink(link.data(), file.data(), file.size() - 1) < 0) file[0] = '\0';
}

std::string_view image_of_vdso(const void* start) noexcept {
  if (reinterpret_cast<std::uintptr_t>(start) != getauxval(AT_SYSINFO_EHDR)) return {};
  const auto& header = *static_cast<const ElfW(Ehdr)*>(start);
  return {static_cast<const char*>(start), header.e_shoff + header.e_shnum * sizeof(ElfW(Shdr))};
}

}  // namespace

std::uint32_t number_of_module(const link_map& loaded, const void* start) noexcept {
  const std::string_view path = loaded.l_name;
  const std::string_view build_id = loaded_build_id(loaded, start).substr(0, sizeof Module::build_id_bytes);
  const std::uint32_t claimed = std::min<std::uint32_t>(modules_claimed, known_modules.size());
  for (std::uint32_t i = 0; i < claimed; ++i) {
    const Module& known = known_modules[i];
    if (known.is_written && known.build_id() == build_id && known.path.data() == path) return i + 1;
  }
  if (claimed == known_modules.size() || path.size() >= sizeof Module::path) return 0;
  // Two threads may each add the same one, which only costs an entry.
  const std::uint32_t index = modules_claimed++;
  if (index >= known_modules.size()) return 0;
  Module& fresh = known_modules[index];
  path.copy(fresh.path.data(), path.size());
  fresh.build_id_size = build_id.copy(fresh.build_id_bytes.data(), build_id.size());
  read_mapped_file(loaded, start, fresh.file);
  fresh.image = image_of_vdso(start);
  fresh.is_written = true;
  return index + 1;
}

const Module& module_by_number(std::uint32_t number) noexcept { return known_modules[number - 1]; }

}  // namespace observatory::detail

#include "elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace observatory::detail {
namespace {

// For all modules together.
constinit std::uint64_t room_for_debug_bytes = std::uint64_t{256} << 20;

// libdw's own handler ends the process. It may be left unable to free what it was working on, so that is leaked.
constinit bool libdw_has_failed = false;

__attribute__((noreturn)) void throw_bad_alloc() {
  libdw_has_failed = true;
  throw std::bad_alloc();
}

/// What libdw holds of a section in memory: all of one that it inflates or reads, and none of one that it maps.
std::uint64_t heap_bytes_of(Elf_Scn* section, const GElf_Shdr& header, ElfFile::Access access) noexcept {
  GElf_Chdr compressed{};
  if (gelf_getchdr(section, &compressed) != nullptr) return compressed.ch_size;
  return access == ElfFile::Access::map ? 0 : header.sh_size;
}

class OpenFile {
 public:
  explicit OpenFile(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

 private:
  int descriptor_;
};

std::string_view bytes_at(const void* start, ssize_t size) noexcept {
  return size > 0 ? std::string_view(static_cast<const char*>(start), static_cast<std::size_t>(size)) : "";
}

std::string_view build_id_of(Elf* elf) noexcept {
  const void* start = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &start);
  return bytes_at(start, size);
}

}  // namespace

ElfFile::ElfFile(const std::string& path, Access access, std::string_view build_id) {
  const OpenFile file(path);
  if (file.descriptor() < 0) return;
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file.descriptor(), access == Access::map ? ELF_C_READ_MMAP : ELF_C_READ, nullptr));
  if (elf_ == nullptr || !build_id_of(elf_.get()).starts_with(build_id)) return;
  const std::optional<std::uint64_t> debug_bytes = read_symbols(access);
  if (debug_bytes && !libdw_has_failed && *debug_bytes <= room_for_debug_bytes) {
    dwarf_ = {dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), {*debug_bytes}};
  }
  elf_cntl(elf_.get(), ELF_C_FDDONE);
  if (dwarf_ == nullptr) return;
  room_for_debug_bytes -= dwarf_.get_deleter().heap_bytes;
  dwarf_new_oom_handler(dwarf_.get(), throw_bad_alloc);
  open_shared_debug_information();
}

void ElfFile::DwarfCloser::operator()(Dwarf* dwarf) const noexcept {
  if (libdw_has_failed) return;
  dwarf_end(dwarf);
  room_for_debug_bytes += heap_bytes;
}

std::optional<std::uint64_t> ElfFile::read_symbols(Access access) {
  std::optional<std::uint64_t> debug_bytes;
  std::size_t section_names = 0;
  elf_getshdrstrndx(elf_.get(), &section_names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* section_name = elf_strptr(elf_.get(), section_names, header.sh_name);
    if (section_name != nullptr && std::string_view(section_name).starts_with(".debug_")) {
      debug_bytes = debug_bytes.value_or(0) + heap_bytes_of(section, header, access);
    }
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
      if (name != nullptr) symbols_.add(symbol.st_value, symbol.st_value + symbol.st_size, name);
    }
  }
  return debug_bytes;
}

// Left to itself, libdw would keep a descriptor open, which the host's children would inherit.
void ElfFile::open_shared_debug_information() {
  const char* name = nullptr;
  const void* start = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &start);
  if (size <= 0) return;
  const std::string_view build_id = bytes_at(start, size);
  shared_ = std::make_unique<ElfFile>(*name == '/' ? name : debug_path_of(build_id), Access::map, build_id);
  if (shared_->dwarf_ == nullptr) return dwarf_.reset();
  dwarf_setalt(dwarf_.get(), shared_->dwarf_.get());
}

std::string ElfFile::debug_path_of(std::string_view build_id) {
  if (build_id.empty()) return {};
  std::string path = "/usr/lib/debug/.build-id/";
  for (std::size_t i = 0; i < build_id.size(); ++i) {
    const auto byte = static_cast<unsigned char>(build_id[i]);
    path += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    if (i == 0) path += '/';
  }
  return path.append(".debug");
}

const char* ElfFile::symbol_at(std::uint64_t address) {
  const char* const* name = symbols_.find(address);
  return name == nullptr ? nullptr : *name;
}

}  // namespace observatory::detail

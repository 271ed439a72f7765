#include "elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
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
  explicit OpenFile(int descriptor) noexcept : descriptor_(descriptor) {}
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

/// Puts a copy in the place of a file's mapping, which would fault if the file were overwritten.
bool replace_with_copy(char* mapping, std::size_t size) noexcept {
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return false;
  std::memcpy(copy, mapping, size);
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapping) != MAP_FAILED) return true;
  munmap(copy, size);
  return false;
}

}  // namespace

ElfFile::ElfFile(const std::string& path, Access access, std::string_view build_id, SymbolTable* symbols,
                 bool reads_debug_information) {
  const OpenFile file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.descriptor() < 0) return;
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file.descriptor(), access == Access::map ? ELF_C_READ_MMAP : ELF_C_READ, nullptr));
  if (elf_ != nullptr && !build_id_of(elf_.get()).starts_with(build_id)) elf_.reset();
  if (elf_ == nullptr) return;
  if (const char* name = dwelf_elf_gnu_debuglink(elf_.get(), &debug_link_.checksum)) debug_link_.name = name;
  const std::optional<std::uint64_t> debug_bytes = read_sections(access, symbols);
  if (reads_debug_information && debug_bytes && !libdw_has_failed && *debug_bytes <= room_for_debug_bytes) {
    dwarf_ = {dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), {*debug_bytes}};
  }
  elf_cntl(elf_.get(), ELF_C_FDDONE);
  if (dwarf_ == nullptr) return;
  room_for_debug_bytes -= dwarf_.get_deleter().heap_bytes;
  dwarf_new_oom_handler(dwarf_.get(), throw_bad_alloc);
  open_shared_debug_information(path);
}

// libdw decompresses only what has a descriptor.
ElfFile::ElfFile(std::string_view image, SymbolTable* symbols) {
  const OpenFile file(memfd_create("observatory", MFD_CLOEXEC));
  if (write(file.descriptor(), image.data(), image.size()) != std::ssize(image)) return;
  elf_version(EV_CURRENT);
  elf_.reset(dwelf_elf_begin(file.descriptor()));
  if (elf_ == nullptr) return;
  read_sections(Access::map, symbols);
  elf_cntl(elf_.get(), ELF_C_FDDONE);
}

void ElfFile::DwarfCloser::operator()(Dwarf* dwarf) const noexcept {
  if (libdw_has_failed) return;
  dwarf_end(dwarf);
  room_for_debug_bytes += heap_bytes;
}

std::optional<std::uint64_t> ElfFile::read_sections(Access access, SymbolTable* symbols) {
  std::optional<std::uint64_t> debug_bytes;
  std::size_t section_names = 0;
  elf_getshdrstrndx(elf_.get(), &section_names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* name = elf_strptr(elf_.get(), section_names, header.sh_name);
    if (name == nullptr) continue;
    if (std::string_view(name).starts_with(".debug_")) {
      debug_bytes = debug_bytes.value_or(0) + heap_bytes_of(section, header, access);
    }
    if (symbols == nullptr) continue;
    symbols->add_section(elf_.get(), section, header, name);
    if (std::string_view(name) != ".gnu_debugdata" || embedded_ != nullptr) continue;
    if (const Elf_Data* data = elf_rawdata(section, nullptr); data != nullptr && data->d_buf != nullptr) {
      embedded_ = std::make_unique<ElfFile>(bytes_at(data->d_buf, static_cast<ssize_t>(data->d_size)), symbols);
    }
  }
  return debug_bytes;
}

// Left to itself, libdw would keep a descriptor open, which the host's children would inherit.
void ElfFile::open_shared_debug_information(const std::string& path) {
  const char* name = nullptr;
  const void* start = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &start);
  if (size <= 0) return;
  const std::string_view build_id = bytes_at(start, size);
  shared_ = std::make_unique<ElfFile>(debug_path_of(build_id), Access::map, build_id, nullptr);
  if (shared_->is_empty()) {
    const std::string named = path_beside(path, name);
    shared_ = std::make_unique<ElfFile>(named, access_for(named), build_id, nullptr);
  }
  if (shared_->dwarf_ == nullptr) return dwarf_.reset();
  dwarf_setalt(dwarf_.get(), shared_->dwarf_.get());
}

ElfFile::Access ElfFile::access_for(std::string_view debug_file) noexcept {
  return debug_file.starts_with(system_debug_folder) ? Access::map : Access::read;
}

Dwarf_Die ElfFile::whole_unit(Dwarf_Die unit) noexcept {
  std::uint8_t type = 0;
  Dwarf_Die whole{};
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &whole, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton || whole.cu == nullptr) return unit;
  Dwarf* split = dwarf_cu_getdwarf(whole.cu);
  dwarf_new_oom_handler(split, throw_bad_alloc);
  std::size_t size = 0;
  char* mapping = elf_rawfile(dwarf_getelf(split), &size);
  if (mapping == nullptr || size > room_for_debug_bytes || !replace_with_copy(mapping, size)) return unit;
  room_for_debug_bytes -= size;
  dwarf_.get_deleter().heap_bytes += size;
  return whole;
}

}  // namespace observatory::detail

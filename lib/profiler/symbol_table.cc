#include "symbol_table.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace observatory::detail {
namespace {

/// Of several names for one function, the highest is the one that programs call: write, and not __libc_write.
int rank_of(std::string_view name, const GElf_Sym& symbol) noexcept {
  const auto capped = [](std::size_t count) { return static_cast<int>(std::min<std::size_t>(count, 255)); };
  const int is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? 1 : 0;
  return -(is_local << 16 | capped(name.find_first_not_of('_')) << 8 | capped(name.size()));
}

}  // namespace

void SymbolTable::add_section(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, const char* name) {
  if (std::string_view(name).starts_with(".plt")) functions_.add(header.sh_addr, header.sh_addr + header.sh_size, name);
  if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
  Elf_Data* table = elf_getdata(section, nullptr);
  GElf_Sym symbol{};
  for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    GElf_Shdr code{};
    if (type != STT_FUNC && type != STT_NOTYPE) continue;
    if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &code) == nullptr || (code.sh_flags & SHF_EXECINSTR) == 0)
      continue;
    const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
    // AArch64 marks its code and data with $x and $d.
    if (text == nullptr || *text == '\0' || *text == '$') continue;
    const std::uint64_t start = symbol.st_value;
    if (symbol.st_size == 0) {
      labels_.add(start, code.sh_addr + code.sh_size, text, rank_of(text, symbol));
    } else {
      functions_.add(start, start + symbol.st_size, text, rank_of(text, symbol));
    }
  }
}

const char* SymbolTable::symbol_at(CodePlace place) {
  if (const char* const* name = functions_.find(place.address)) return *name;
  // A label ends where another function starts, even one whose symbol has been stripped.
  const std::uint64_t earliest = std::max<std::uint64_t>(place.function, functions_.last_start(place.address) + 1);
  const char* const* label = labels_.find(place.address);
  return label != nullptr && labels_.last_start(place.address) >= earliest ? *label : nullptr;
}

}  // namespace observatory::detail

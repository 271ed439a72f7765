#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "debug_search.h"
#include "symbol_table.h"

namespace observatory::detail {

/// The symbols and debug information of one file. It holds no descriptor, and is empty if the file cannot be read.
/// Threads: one at a time, over all files.
class ElfFile {
 public:
  /// A file that can be overwritten is read into memory, since a mapping of it would then fault.
  enum class Access { read, map };

  /// A package manager replaces its files, and never writes to them.
  static Access access_for(std::string_view debug_file) noexcept;

  ElfFile() = default;
  /// Empty also if `build_id` is given and is not the file's. Unless null, `symbols` gets the file's.
  ElfFile(const std::string& path, Access access, std::string_view build_id, SymbolTable* symbols,
          bool reads_debug_information = true);
  /// From the bytes of a file, which may be compressed.
  ElfFile(std::string_view image, SymbolTable* symbols);

  [[nodiscard]] bool is_empty() const noexcept { return elf_ == nullptr; }
  [[nodiscard]] const DebugLink& debug_link() const noexcept { return debug_link_; }
  /// Null if it has none.
  [[nodiscard]] Dwarf* debug_information() const noexcept { return dwarf_.get(); }
  /// The unit in a .dwo file that `unit` stands for, or else `unit`. Once for each.
  Dwarf_Die whole_unit(Dwarf_Die unit) noexcept;

 private:
  struct ElfCloser {
    void operator()(Elf* elf) const noexcept { elf_end(elf); }
  };

  struct DwarfCloser {
    std::uint64_t heap_bytes;
    void operator()(Dwarf* dwarf) const noexcept;
  };

  /// Gives the memory that the debug information would take, if there is any.
  std::optional<std::uint64_t> read_sections(Access access, SymbolTable* symbols);
  void open_shared_debug_information(const std::string& path);

  std::unique_ptr<Elf, ElfCloser> elf_;
  std::unique_ptr<ElfFile> shared_;  // What dwz has moved out of this file.
  std::unique_ptr<Dwarf, DwarfCloser> dwarf_;
  std::unique_ptr<ElfFile> embedded_;  // MiniDebugInfo: the symbols that a stripped file keeps compressed.
  DebugLink debug_link_;
};

}  // namespace observatory::detail

#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "range_index.h"

namespace observatory::detail {

/// The symbols and debug information of one file. It holds no descriptor, and is empty if the file cannot be read.
/// Threads: one at a time, over all files.
class ElfFile {
 public:
  /// A file that can be overwritten is read into memory, since a mapping of it would then fault.
  enum class Access { read, map };

  ElfFile() = default;
  /// Empty also if `build_id` is given and is not the file's.
  ElfFile(const std::string& path, Access access, std::string_view build_id);

  /// Where Debian and others install the debug information that they strip from a file.
  static std::string debug_path_of(std::string_view build_id);

  /// Mangled. Null if no function's symbol covers it.
  const char* symbol_at(std::uint64_t address);
  /// Null if it has none.
  [[nodiscard]] Dwarf* debug_information() const noexcept { return dwarf_.get(); }

 private:
  struct ElfCloser {
    void operator()(Elf* elf) const noexcept { elf_end(elf); }
  };

  struct DwarfCloser {
    std::uint64_t heap_bytes;
    void operator()(Dwarf* dwarf) const noexcept;
  };

  /// Gives the memory that the debug information would take, if there is any.
  std::optional<std::uint64_t> read_symbols(Access access);
  void open_shared_debug_information();

  std::unique_ptr<Elf, ElfCloser> elf_;
  std::unique_ptr<ElfFile> shared_;  // What dwz has moved out of this file.
  std::unique_ptr<Dwarf, DwarfCloser> dwarf_;
  RangeIndex<const char*> symbols_;
};

}  // namespace observatory::detail

#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "elf_file.h"
#include "platform/profiler.h"
#include "range_index.h"

namespace observatory::detail {

/// Finds functions in debug information. libdw's own look-ups go through a whole unit for each address, and miss the
/// units of a compiler that writes no .debug_aranges. Threads: one.
class SourceIndex {
 public:
  /// `file` must outlive this.
  explicit SourceIndex(ElfFile& file);

  /// As Symbolizer::functions_at(). Empty if it does not know the address. `symbol`, unless null, names the outermost
  /// function: debug information has only the bare name of one that is local to its file.
  std::vector<SourceFunction> functions_at(std::uint64_t address, const char* symbol);

 private:
  RangeIndex<Dwarf_Die>& functions_in(Dwarf_Die unit);

  ElfFile& file_;
  RangeIndex<Dwarf_Die> units_;
  std::unordered_map<const void*, RangeIndex<Dwarf_Die>> functions_;  // By unit, once an address has been in it.
};

}  // namespace observatory::detail

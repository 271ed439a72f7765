#pragma once

#include <gelf.h>

#include "platform/profiler.h"
#include "range_index.h"

namespace observatory::detail {

/// The symbols of one module's code, from any number of its files, which must stay open. Threads: one.
class SymbolTable {
 public:
  /// Takes what a section has: a table of symbols, or the stubs that lead to other modules.
  void add_section(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, const char* name);

  /// Mangled. Null if no symbol covers it.
  const char* symbol_at(CodePlace place);

 private:
  RangeIndex<const char*> functions_;
  RangeIndex<const char*> labels_;  // Assembly often gives no size, so each reaches to the next.
};

}  // namespace observatory::detail

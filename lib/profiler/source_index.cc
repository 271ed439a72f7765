#include "source_index.h"

#include <dwarf.h>

#include <cstddef>

#include "readable_name.h"

namespace observatory::detail {
namespace {

void add_ranges(RangeIndex<Dwarf_Die>& index, Dwarf_Die entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    index.add(start, end, entry);
  }
}

void add_functions_below(RangeIndex<Dwarf_Die>& index, Dwarf_Die parent) {
  Dwarf_Die entry;
  for (int past_last = dwarf_child(&parent, &entry); past_last == 0; past_last = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) add_ranges(index, entry);
    if (tag != DW_TAG_inlined_subroutine) add_functions_below(index, entry);
  }
}

/// Null if it has none. libdw 0.188's dwarf_decl_file() misses DWARF 5's file number 0, and the files of a split unit.
const char* file_of(Dwarf_Die& entry) noexcept {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute), &number) != 0) return nullptr;
  Dwarf_Die unit;
  Dwarf_Half version = 0;
  Dwarf_Files* files = nullptr;
  dwarf_cu_die(attribute.cu, &unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr);
  if ((number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return nullptr;
  return dwarf_filesrc(files, number, nullptr, nullptr);
}

SourceFunction describe_function(Dwarf_Die& entry, const char* symbol = nullptr) {
  Dwarf_Attribute attribute;
  if (symbol == nullptr) symbol = dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
  const char* name = dwarf_diename(&entry);
  const char* file = file_of(entry);
  int line = 0;
  dwarf_decl_line(&entry, &line);
  return {readable_name(symbol == nullptr ? "" : symbol, name == nullptr ? "" : name), file == nullptr ? "" : file,
          static_cast<std::uint32_t>(line)};
}

}  // namespace

SourceIndex::SourceIndex(ElfFile& file) : file_(file) {
  Dwarf* dwarf = file.debug_information();
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
    add_ranges(units_, entry);
  }
}

RangeIndex<Dwarf_Die>& SourceIndex::functions_in(Dwarf_Die unit) {
  const auto [place, added] = functions_.try_emplace(unit.addr);
  if (added) add_functions_below(place->second, file_.whole_unit(unit));
  return place->second;
}

std::vector<SourceFunction> SourceIndex::functions_at(std::uint64_t address, const char* symbol) {
  const Dwarf_Die* unit = units_.find(address);
  const Dwarf_Die* function = unit == nullptr ? nullptr : functions_in(*unit).find(address);
  if (function == nullptr) return {};
  Dwarf_Die entry = *function;
  std::vector<SourceFunction> functions{describe_function(entry, symbol)};
  for (int past_last = dwarf_child(&entry, &entry); past_last == 0;) {
    if (dwarf_haspc(&entry, address) != 1) {
      past_last = dwarf_siblingof(&entry, &entry);
      continue;
    }
    if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) functions.push_back(describe_function(entry));
    past_last = dwarf_child(&entry, &entry);
  }
  return functions;
}

}  // namespace observatory::detail

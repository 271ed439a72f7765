#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "format/zone_text.h"

namespace observatory::detail {

enum class Align { left, right };

struct TableColumn {
  std::string_view heading;
  Align align = Align::right;
};

/// Text in columns. A column in which every cell is empty is left out. Threads: one.
class TextTable {
 public:
  TextTable(std::initializer_list<TableColumn> columns);

  /// Cells from the left; the rest of the row is empty. Their text is made printable.
  void add(std::initializer_list<std::string_view> cells);

  /// A blank line, the headings and the rows; or nothing if there are no rows.
  void write(ZoneText& out) const;

 private:
  /// Takes the row off the front of `cells`.
  void write_row(ZoneText& out, std::string_view& cells) const;

  std::vector<TableColumn> columns_;
  std::vector<std::size_t> widths_;
  std::string cells_;  ///< A line for each, row by row, headings first. Most are far shorter than a std::string is.
  bool has_rows_ = false;
};

}  // namespace observatory::detail

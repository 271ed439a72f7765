#include "format/table.h"

#include <algorithm>

#include "format/printable.h"

namespace observatory::detail {

TextTable::TextTable(std::initializer_list<TableColumn> columns) : columns_(columns), widths_(columns.size()) {
  for (const TableColumn& column : columns) cells_.append(column.heading) += '\n';
}

void TextTable::add(std::initializer_list<std::string_view> cells) {
  // One very long name pushes its own row to the right, and not all the others.
  constexpr std::size_t widest = 64;
  std::size_t column = 0;
  for (const std::string_view cell : cells) {
    const std::string text = printable(cell);
    const std::size_t width = printed_width(text);
    cells_.append(text) += '\n';
    if (!cell.empty()) {
      widths_[column] = std::max({widths_[column], columns_[column].heading.size(), std::min(width, widest)});
    }
    ++column;
  }
  cells_.append(columns_.size() - column, '\n');
  has_rows_ = true;
}

void TextTable::write(ZoneText& out) const {
  if (!has_rows_) return;
  out << '\n';
  for (std::string_view rest = cells_; !rest.empty();) write_row(out, rest);
}

void TextTable::write_row(ZoneText& out, std::string_view& cells) const {
  constexpr std::size_t gap = 2;
  // Spaces are written only once text follows them, so no line ends in one.
  std::size_t spaces = 0;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const std::string_view cell = cells.substr(0, cells.find('\n'));
    cells.remove_prefix(cell.size() + 1);
    if (widths_[column] == 0) continue;
    const std::size_t padding = widths_[column] - std::min(widths_[column], printed_width(cell));
    const std::size_t before = columns_[column].align == Align::right ? padding : 0;
    spaces += before;
    if (!cell.empty()) {
      out.repeat(' ', spaces);
      out << cell;
      spaces = 0;
    }
    spaces += padding - before + gap;
  }
  out << '\n';
}

}  // namespace observatory::detail

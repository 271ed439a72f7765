// Time and memory in the order in which the work first ran, each group closed by its subtotal.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/quantity.h"
#include "format/table.h"

namespace observatory::detail {
namespace {

std::string byte_count(const std::optional<std::uint64_t>& bytes) { return bytes ? std::to_string(*bytes) : ""; }

class Pipeline {
 public:
  explicit Pipeline(const Outline& outline) : outline_(outline) {
    const std::vector<OutlineRow>& rows = outline.rows();
    std::vector<const OutlineRow*> groups;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const OutlineRow& row = rows[i];
      const std::size_t next_depth = i + 1 < rows.size() ? rows[i + 1].depth : 0;
      if (next_depth > row.depth) {
        table_.add({indented(row.depth, row.name())});
        groups.push_back(&row);
        continue;
      }
      add(indented(row.depth, row.name()), row.phase->total_ns, row.phase->memory);
      for (; groups.size() > next_depth; groups.pop_back()) close_group(*groups.back());
    }
    add_total();
  }

  [[nodiscard]] const TextTable& table() const noexcept { return table_; }

 private:
  static std::string indented(std::size_t depth, std::string_view text) {
    return std::string(2 * depth, ' ').append(text);
  }

  void add(const std::string& title, std::uint64_t time_ns, const std::optional<MemoryStats>& memory) {
    const std::string time = milliseconds_text(time_ns, 3);
    const std::string share = share_text(time_ns, outline_.whole_ns(), 1);
    if (!memory) return table_.add({title, time, share});
    table_.add({title, time, share, std::to_string(memory->allocated_bytes), byte_count(memory->peak_bytes),
                byte_count(memory->absolute_peak_bytes), memory->peak_detail});
  }

  void close_group(const OutlineRow& group) {
    add(indented(group.depth + 1, "(self)"), group.phase->self_ns, std::nullopt);
    add(indented(group.depth, group.name()) + " subtotal", group.phase->total_ns, group.phase->memory);
  }

  void add_total() {
    std::uint64_t total_ns = 0;
    MemoryStats total;
    for (const OutlineRow& row : outline_.rows()) {
      if (row.depth != 0) continue;
      total_ns += row.phase->total_ns;
      const MemoryStats memory = row.phase->memory.value_or(MemoryStats{});
      total.allocated_bytes += memory.allocated_bytes;
      total.absolute_peak_bytes = std::max(total.absolute_peak_bytes, memory.absolute_peak_bytes);
      if (memory.peak_bytes > total.peak_bytes) {
        total.peak_bytes = memory.peak_bytes;
        total.peak_detail = memory.peak_detail;
      }
    }
    add("Total", total_ns, total);
  }

  const Outline& outline_;
  TextTable table_{{"phase", Align::left}, {"time (ms)"},          {"share"}, {"allocated (B)"}, {"peak (B)"},
                   {"absolute peak (B)"},  {"detail", Align::left}};
};

}  // namespace

void write_pipeline(ZoneText& out, const Outline& outline) {
  out << "Phases in the order first recorded";
  if (outline.estimated()) out << " (" << estimates_label << ')';
  out << '\n';
  Pipeline(outline).table().write(out);
}

}  // namespace observatory::detail

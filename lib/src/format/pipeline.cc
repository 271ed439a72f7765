// Time and memory in the order in which the work first ran, each group closed by its subtotal.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/quantity.h"
#include "format/table.h"
#include "model/measures.h"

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
      add(indented(row.depth, row.name()), *row.phase, outline.idle_ns_in(*row.phase));
      for (; groups.size() > next_depth; groups.pop_back()) close_group(*groups.back());
    }
    add_total();
  }

  [[nodiscard]] const TextTable& table() const noexcept { return table_; }

 private:
  static std::string indented(std::size_t depth, std::string_view text) {
    return std::string(2 * depth, ' ').append(text);
  }

  void add(const std::string& title, double time_ns, double idle_ns) {
    table_.add({title, milliseconds_text(time_ns, 3), outline_.share_of(time_ns, idle_ns)});
  }

  void add(const std::string& title, const PhaseStats& phase, double idle_ns) {
    const double time_ns = phase.total_ns;
    if (!phase.memory) return add(title, time_ns, idle_ns);
    const MemoryStats& memory = *phase.memory;
    std::string detail = memory.peak_detail;
    if (memory.freed_elsewhere && !memory.peak_bytes) {
      detail = freed_elsewhere_note;
    } else if (memory.freed_elsewhere) {
      detail.append(detail.empty() ? "" : "; ").append("no absolute peak: other threads free this memory");
    }
    table_.add({title, milliseconds_text(time_ns, 3), outline_.share_of(time_ns, idle_ns),
                whole_number(measure::allocated_bytes.value(phase)), byte_count(memory.peak_bytes),
                byte_count(memory.absolute_peak_bytes), detail});
  }

  void close_group(const OutlineRow& group) {
    add(indented(group.depth + 1, "(self)"), group.phase->self_ns, group.phase->idle ? group.phase->self_ns : 0);
    add(indented(group.depth, group.name()) + " subtotal", *group.phase, outline_.idle_ns_in(*group.phase));
  }

  void add_total() {
    MeasureTotals sums;
    MemoryStats highest;
    double idle_ns = 0;
    for (const OutlineRow& row : outline_.rows()) {
      if (row.depth != 0) continue;
      sums.add(*row.phase);
      idle_ns += outline_.idle_ns_in(*row.phase);
      if (row.phase->memory && row.phase->memory->peak_bytes > highest.peak_bytes) highest = *row.phase->memory;
    }
    PhaseStats total;
    sums.store(total);
    if (total.memory) total.memory->peak_detail = highest.peak_detail;
    add("Total", total, idle_ns);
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

// The tree report's account of what phases have waited for, and of what threads wait for now.
#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/printable.h"
#include "format/sampled_rows.h"
#include "format/table.h"
#include "model/waits.h"

namespace observatory::detail {
namespace {

// By rank and not by share, since one idle loop has most of a server's blocked time.
constexpr std::size_t blocked_phases_listed = 10;
constexpr std::size_t waits_listed = 6;
constexpr double least_listed_ns = 5e6;

struct BlockedPath {
  std::string path;
  const Waits* waits;
  double ns;
};

struct WaitRow {
  std::string text;
  std::string source;
  double ns;
};

void add_wait_rows(TextTable& table, const BlockedPath& blocked) {
  std::vector<WaitRow> rows;
  for (const WaitStats& wait : *blocked.waits) {
    for (const FunctionStats& function : flat_functions(wait.functions, &FunctionStats::blocked_ns)) {
      rows.push_back({"  " + wait_text(wait) + ", in " + function.name, source_place(function),
                      static_cast<double>(function.blocked_ns)});
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &WaitRow::ns);
  rows.resize(std::min(rows.size(), waits_listed));
  // By chance, samples may come to more than the measured time.
  const double met_ns = waited_ns(*blocked.waits);
  const double scale = met_ns > blocked.ns ? blocked.ns / met_ns : 1;
  rows.push_back({"  not met by any sample", "", blocked.ns - met_ns});
  table.add({scaled_time(blocked.ns), "", "", blocked.path});
  for (const auto& [text, source, ns] : rows) {
    if (ns * scale * listed_sample_parts < blocked.ns) continue;
    table.add({scaled_time(ns * scale), share_text(ns * scale, blocked.ns, 0), source, text});
  }
}

}  // namespace

std::string wait_text(const WaitStats& wait) {
  if (wait.on.empty()) return wait.kind;
  const bool is_holder = wait.kind == "lock" && !wait.on.starts_with('/');
  return wait.kind + (is_holder ? ", held by " : ", on ") + wait.on;
}

void write_waits(ZoneText& out, const Outline& outline) {
  const Snapshot& snapshot = outline.snapshot();
  if (snapshot.waits_profiled_ns == 0) return;
  write_partial_note(out, snapshot, snapshot.waits_profiled_ns, "Waits were sampled");
  std::vector<BlockedPath> paths{
      {std::string(outside_name), &snapshot.outside_waits, waited_ns(snapshot.outside_waits)}};
  for_each_shown_path(outline, [&](const PhaseStats& phase, const std::string& path) {
    if (phase.idle) return;
    paths.push_back({path, &phase.waits, phase.blocked_ns != 0 ? phase.blocked_ns : waited_ns(phase.waits)});
  });
  std::ranges::stable_sort(paths, std::greater(), &BlockedPath::ns);
  TextTable table{{"blocked"}, {"share"}, {"source", Align::left}, {"waits in self time, sampled", Align::left}};
  for (std::size_t i = 0; i < std::min(paths.size(), blocked_phases_listed) && paths[i].ns >= least_listed_ns; ++i) {
    add_wait_rows(table, paths[i]);
  }
  table.write(out);
}

std::string present_wait_text(const ThreadWait& wait) {
  std::string text = (wait.deadlocked ? "DEADLOCK: " : "") + wait_text(wait);
  if (wait.holder != 0) text += " on thread " + std::to_string(wait.holder);
  text += ", for at least " + scaled_time(wait.blocked_ns);
  for (const Functions* level = &wait.functions; !level->empty(); level = &level->front().children) {
    text.append(level == &wait.functions ? ", in " : " > ").append(level->front().name);
  }
  return text;
}

void write_deadlocks(ZoneText& out, const Snapshot& snapshot) {
  std::set<const ThreadStats*> told;
  const auto name_of = [](const ThreadStats& thread) {
    return printable(thread.name) + " (" + std::to_string(thread.id) + ')';
  };
  for (const ThreadStats& first : snapshot.threads) {
    if (!first.wait || !first.wait->deadlocked || told.contains(&first)) continue;
    out << "\nDeadlock: " << name_of(first);
    for (const ThreadStats* waiter = &first; waiter != nullptr && waiter->wait && told.insert(waiter).second;) {
      const std::uint64_t id = waiter->wait->holder;
      const auto holder = std::ranges::find(snapshot.threads, id, &ThreadStats::id);
      out << (waiter == &first ? " waits for a lock held by " : ", which waits for one held by ");
      waiter = holder == snapshot.threads.end() ? nullptr : &*holder;
      out << (waiter == nullptr ? "thread " + std::to_string(id) : name_of(*waiter));
    }
    out << ".\n";
  }
}

}  // namespace observatory::detail

#include "diff/wording.h"

#include <algorithm>
#include <array>

#include "diff/rank_test.h"
#include "format/quantity.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

std::string percent_text(double fraction) { return detail::exact_number(std::round(fraction * 1e8) / 1e6) + '%'; }

std::string change_with_interval(const PathChange& row) {
  const std::string interval = interval_text(row);
  return change_text(row.change) + (interval.empty() ? "" : " (95% interval " + interval + ')');
}

std::string verdict_sentence(const Comparison& comparison) {
  const PathChange& total = comparison.total;
  const bool is_memory = is_bytes(comparison.selection.quantity);
  const std::string threshold = percent_text(comparison.options.threshold);
  const std::string change = change_with_interval(total) + '.';
  if (total.verdict == Verdict::slower) return (is_memory ? "Larger" : "Slower") + (" as a whole: " + change);
  if (total.verdict == Verdict::faster) return (is_memory ? "Smaller" : "Faster") + (" as a whole: " + change);
  if (total.verdict == Verdict::same) return "The same as a whole, within " + threshold + ": " + change;
  if (comparison.rests_on_idle) return "Cannot tell whether the whole changed.";
  if (std::isnan(total.change)) return "Cannot tell: no phase has calls on both sides.";
  if (comparison.too_few_runs) return "Cannot tell from so few runs whether the whole changed: they give " + change;
  return "Cannot tell whether the whole changed by " + threshold + " or more: the runs give " + change;
}

}  // namespace

std::string_view word_for(Verdict verdict) {
  constexpr std::array words{"slower", "faster", "moved", "new", "gone", "unsure", "same"};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string_view word_for(Verdict verdict, Quantity quantity) {
  if (is_bytes(quantity) && verdict == Verdict::slower) return "larger";
  return is_bytes(quantity) && verdict == Verdict::faster ? "smaller" : word_for(verdict);
}

std::string change_text(double change) {
  if (std::isnan(change)) return "";
  return std::isinf(change) ? "from 0" : (change < 0 ? '-' : '+') + detail::share_text(std::abs(change), 1, 1);
}

std::string interval_text(const PathChange& row) {
  if (!std::isfinite(row.low)) return "";
  return change_text(row.low) + (std::isinf(row.high) ? " or more" : " to " + change_text(row.high));
}

std::string amount_text(double amount, Quantity quantity) {
  if (std::isnan(amount)) return "-";
  return is_bytes(quantity) ? detail::scaled_bytes(amount) : detail::scaled_time(amount);
}

std::string runs_text(std::size_t runs) {
  return runs > Runs::most_per_side ? "over " + std::to_string(Runs::most_per_side) : std::to_string(runs);
}

std::string headline(const Comparison& comparison) {
  const Verdict whole = comparison.total.verdict;
  const Quantity quantity = comparison.selection.quantity;
  const char* noun = comparison.options.by_name ? "name" : "path";
  std::string line = verdict_sentence(comparison);
  if (const std::size_t slower = comparison.count(Verdict::slower); slower != 0) {
    line += (whole == Verdict::slower ? " " : " But ") + counted(slower, noun) + (slower == 1 ? " is " : " are ");
    line.append(word_for(Verdict::slower, quantity)) += '.';
  } else if (const std::size_t unsure = comparison.count(Verdict::unsure);
             unsure != 0 && whole != Verdict::slower && whole != Verdict::unsure) {
    line += " Cannot tell for " + counted(unsure, noun) + '.';
  }
  // One such run may just have been cold.
  const bool sounds_good = whole == Verdict::same || whole == Verdict::faster;
  if (sounds_good && comparison.stray_runs >= std::max<std::size_t>(2, comparison.runs.after / 10)) {
    line += " Yet " + counted(comparison.stray_runs, "run") + " after were " +
            std::string(word_for(Verdict::slower, quantity)) + " than any before.";
  }
  // As when work that was parallel no longer is.
  const bool is_all_time =
      quantity == Quantity::time && comparison.selection.filter.empty() && !comparison.options.per_call;
  if (is_all_time && whole != Verdict::slower && comparison.span.verdict == Verdict::slower) {
    line += " By the wall clock, which is not judged, a run takes longer: " + change_text(comparison.span.change) + '.';
  }
  if (comparison.one_sided_idle != OneSidedIdle::none) {
    line += " An idle phase that only one side has is ";
    line += comparison.one_sided_idle == OneSidedIdle::counted ? "counted, since the other may have that wait unmarked."
            : comparison.rests_on_idle                         ? "left out, but the other may have that wait unmarked."
                                                               : "left out.";
  }
  if (comparison.has_one_sided_mark) line += " A phase that only one side marks as idle is left out of both.";
  if (comparison.failed_runs != 0) line += ' ' + counted(comparison.failed_runs, "run") + " failed.";
  if (quantity == Quantity::live_bytes) return "Live bytes: " + line;
  if (comparison.by_live_bytes.empty()) return line;
  // The bad news comes first.
  const Comparison& live = comparison.by_live_bytes.front();
  return live.fails() ? headline(live) + " Allocated bytes: " + line
                      : "Allocated bytes: " + line + ' ' + headline(live);
}

std::string method_line(const Comparison& comparison) {
  constexpr std::array subjects{"recorded time", "computing time", "allocated bytes", "live bytes"};
  const Quantity quantity = comparison.selection.quantity;
  const BySide<double>& whole = comparison.total.amount;
  std::string line = std::string("Median ") + subjects.at(static_cast<std::size_t>(quantity)) +
                     (comparison.selection.filter.empty() ? "" : " in the filtered phases") + ": " +
                     amount_text(whole.before, quantity) + " in " + counted(comparison.runs.before, "run") +
                     " before, " + amount_text(whole.after, quantity) + " in " + std::to_string(comparison.runs.after) +
                     " after. Tested per " + (comparison.options.per_call ? "call" : "run") + ", with a threshold of " +
                     percent_text(comparison.options.threshold) + '.';
  if (comparison.ignored == 0) return line;
  return line + " Not tested alone: " + counted(comparison.ignored, "small path") + ", within " +
         percent_text(comparison.options.ignored) + " of the whole together.";
}

std::string advice(const Comparison& comparison) {
  if (comparison.rests_on_idle) return "Give that wait a phase on both sides, or compare them with --cpu.";
  if (std::isnan(comparison.total.change)) return "Compare them without --per-call.";
  if (comparison.too_few_runs) {
    return "Too few runs to show any change. Use at least " + counted(fewest_runs(1), "run") + " a side; 10 is usual.";
  }
  const bool is_whole = comparison.total.verdict == Verdict::unsure;
  const auto largest = std::ranges::find(comparison.paths, Verdict::unsure, &PathChange::verdict);
  if (!is_whole && largest == comparison.paths.end()) return "";
  const PathChange& row = is_whole ? comparison.total : *largest;
  const std::string subject = is_whole ? "the whole" : "the largest unsure path";
  if (row.runs_needed == 0) {
    return "The change of " + subject +
           " is close to the threshold. More runs, or another --fail-over, would settle it.";
  }
  const std::string runs = runs_text(row.runs_needed) + " runs a side";
  if (!std::isfinite(row.detectable)) return "To settle it, " + subject + " has to be in " + runs + '.';
  return "In " + subject + ", these runs can show a change of about " + detail::share_text(row.detectable, 1, 0) +
         ", and the threshold needs " + runs +
         (comparison.selection.quantity == Quantity::time ? ". Longer runs, a quieter machine or --cpu lower the noise."
                                                          : ". Longer runs or a quieter machine lower the noise.");
}

}  // namespace observatory::cli

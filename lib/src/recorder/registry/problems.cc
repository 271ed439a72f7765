#include "recorder/registry/problems.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "base/hash_index.h"
#include "base/utf8.h"
#include "recorder/registry/names.h"

namespace observatory::detail {
namespace {

struct ProblemText {
  std::string_view kind;
  std::string_view message;  // {1} is the culprit, {2} the other word.
};

// In the order of ProblemKind.
constexpr std::array problem_texts{
    ProblemText{"depth_limit", "Phase \"{1}\" is nested too deep, so it is under (overflow). Raise Limits::depth."},
    ProblemText{
        "repeat_limit",
        "Recursion is folded from \"{1}\" on: deeper calls are summed by name under (overflow). No total loses time."},
    ProblemText{"path_limit",
                "Phase \"{1}\" is past the limit of paths, so it is under (overflow). Raise Limits::paths."},
    ProblemText{
        "overflow_limit",
        "Phase \"{1}\" is past the limit of (overflow) rows, so its time is missing from the rows marked incomplete. "
        "Raise Limits::paths, or lower Limits::repeats."},
    ProblemText{"name_limit",
                "The name \"{1}\" is past the limit of names, so it is recorded as (overflow). "
                "Keep ids out of names, or raise Limits::names."},
    ProblemText{"series_limit",
                "Metric \"{1}\" has too many series, so new ones are summed as (overflow). "
                "Use fewer label values, remove old series, or raise Limits::series."},
    ProblemText{"stack_limit",
                "Phase \"{1}\" was counted but not timed: too many phases are open on its thread. "
                "Look for a Phase that never ends."},
    ProblemText{
        "capture_limit",
        "Capture \"{1}\" is inside too many others, so it has no tree of its own. Use a Phase for inner levels."},
    ProblemText{"slowest_limit",
                "Slow runs of Capture \"{1}\" were not kept: 300 other names had slower ones. "
                "Put what varies in the detail."},
    ProblemText{"ended_out_of_order",
                "Phase \"{1}\" ended with \"{2}\" still open inside it, which was ended too. End the inner one first, "
                "or call unwind_to() after a longjmp()."},
    ProblemText{"ended_on_other_thread",
                "Phase \"{1}\" ended on a thread other than its own. Use a Task for work that moves between threads."},
    ProblemText{"suspended_on_other_thread",
                "A Task was suspended on a thread that is not running it, inside \"{1}\". "
                "Suspend it before handing it over."},
    ProblemText{"open_at_thread_exit",
                "Phase \"{1}\" was still open when its thread exited. End it, or suspend its Task."},
    ProblemText{"stale_mark",
                "unwind_to() inside \"{1}\" got a mark from another thread or from a phase that has ended. "
                "Take the mark beside setjmp()."},
    ProblemText{"metric_conflict", "Metric \"{1}\" is declared again {2}. Give each metric its own name."},
    ProblemText{"wrong_label_count", "Metric \"{1}\" got the wrong number of label values. Pass one for each of: {2}."},
    ProblemText{"bad_labels", "Metric \"{1}\" has {2}. Declare up to 16 distinct labels."},
    ProblemText{"bad_bounds",
                "The bounds of histogram \"{1}\" are not rising numbers, so they were sorted. Correct them."},
    ProblemText{"negative_add",
                "A negative amount for counter \"{1}\" was dropped. Use a Gauge for a value that falls."},
    ProblemText{"nan_value",
                "A NaN, or a counter's infinity, for metric \"{1}\" was dropped. Check the value before recording it."},
    ProblemText{
        "unset_handle",
        "A {1} was used before its constructor ran, so the record was dropped. Make it a function-local static."},
    ProblemText{"reentered",
                "\"{1}\" was used inside an allocation of the library's own, so it records or gives nothing. "
                "Inside an allocator, keep to the OBS_ macros, record_allocation() and record_free()."},
    ProblemText{"signal_handler",
                "A record of \"{1}\" in a signal handler was dropped: it needed memory, or interrupted another record. "
                "Run that code once outside the handler. After a longjmp() out of one, call unwind_to()."},
    ProblemText{"callback_failed", "The callback of \"{1}\" threw, so it has no value. Catch the exception in it."},
    ProblemText{"callback_stuck",
                "The callback of \"{1}\" did not answer in time, so it has no value. "
                "Look for a thread that hangs holding a lock which it takes, and pass that lock to its constructor."},
    ProblemText{"several_copies",
                "This process has another copy of Observatory, in {1}, whose records are not shown here. "
                "Build Observatory with BUILD_SHARED_LIBS=ON, and link every module to that."},
    ProblemText{"bad_setting", "{1} is not valid. {2}"},
    ProblemText{
        "clock_stepped_back",
        "The clock stepped back, and the step was counted as no time. If it recurs, set OBSERVATORY_CLOCK=steady."},
    ProblemText{
        "sampler_failed",
        "The sampled clock's thread could not start, so calls are counted but not timed. Choose another clock."},
    ProblemText{"thread_failed", "The thread {1} could not start, so {2}. Raise the limit of threads."},
    ProblemText{"profiling_declined", "{1}. {2}"},
    ProblemText{"black_box_failed", "This process has no black box in {1}: {2}."},
    ProblemText{"out_of_memory", "Memory ran out, so a record was dropped."},
};
static_assert(problem_texts.size() == static_cast<std::size_t>(ProblemKind::out_of_memory) + 1);

struct Word {
  std::array<char, max_name_bytes> bytes{};
  std::size_t size = 0;
};

struct Culprit {
  std::atomic<std::uint64_t> hash{0};  // Whoever swaps this from zero writes the words.
  std::atomic<bool> written{false};
  std::atomic<std::uint64_t> count{0};
  std::array<Word, 2> words{};
};

struct ProblemCounts {
  std::array<Culprit, 8> named{};
  std::atomic<std::uint64_t> others{0};
};

constinit std::array<ProblemCounts, problem_texts.size()> problem_counts;

std::string message_of(const ProblemText& text, const Culprit& culprit) {
  std::string message;
  std::string_view rest = text.message;
  for (std::size_t brace = rest.find('{'); brace != std::string_view::npos; brace = rest.find('{')) {
    const Word& word = culprit.words[rest[brace + 1] == '1' ? 0 : 1];
    message.append(rest.substr(0, brace)).append(word.bytes.data(), word.size);
    rest.remove_prefix(brace + 3);
  }
  return message.append(rest);
}

}  // namespace

void record_problem(ProblemKind kind, std::string_view culprit, std::string_view other) noexcept {
  ProblemCounts& counts = problem_counts[static_cast<std::size_t>(kind)];
  const CleanText first(culprit);
  const CleanText second(other);
  const std::uint64_t hash = mix(mix(0, hash_name(first.view())), hash_name(second.view())) | 1U;
  for (Culprit& entry : counts.named) {
    std::uint64_t owner = entry.hash.load(std::memory_order_relaxed);
    if (owner == 0 && entry.hash.compare_exchange_strong(owner, hash, std::memory_order_relaxed)) {
      entry.words[0].size = first.view().copy(entry.words[0].bytes.data(), max_name_bytes);
      entry.words[1].size = second.view().copy(entry.words[1].bytes.data(), max_name_bytes);
      entry.written.store(true, std::memory_order_release);  // Pairs with the acquire in list_problems().
    } else if (owner != hash) {
      continue;
    }
    entry.count.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  counts.others.fetch_add(1, std::memory_order_relaxed);
}

std::vector<Problem> list_problems() {
  std::vector<Problem> problems;
  for (std::size_t i = 0; i < problem_counts.size(); ++i) {
    const std::string_view kind = problem_texts[i].kind;
    for (const Culprit& entry : problem_counts[i].named) {
      const std::uint64_t count = entry.count.load(std::memory_order_relaxed);
      if (count == 0 || !entry.written.load(std::memory_order_acquire)) continue;
      problems.push_back({std::string(kind), count, message_of(problem_texts[i], entry)});
    }
    if (const std::uint64_t others = problem_counts[i].others.load(std::memory_order_relaxed)) {
      problems.push_back({std::string(kind), others, "More of this kind, with other culprits."});
    }
  }
  return problems;
}

void forget_problems() noexcept {
  for (ProblemCounts& counts : problem_counts) {
    if (counts.named[0].hash.load(std::memory_order_relaxed) != 0) new (&counts) ProblemCounts;
  }
}

}  // namespace observatory::detail

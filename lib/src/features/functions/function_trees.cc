#include "features/functions/function_trees.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "base/locks.h"
#include "base/utf8.h"
#include "features/functions/sample_buffer.h"
#include "model/overflow.h"
#include "model/tree_walk.h"
#include "platform/cancellation_guard.h"
#include "platform/quiet_thread.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_function_entries = 10'000;
constexpr std::size_t max_cached_places = 100'000;
// Each phase and each function is three levels of JSON, and jq 1.6 reads 256.
constexpr std::size_t max_dump_levels = 84;
constexpr std::size_t max_stack_levels = 48;
constexpr std::string_view cut_stack_name = "(outer calls left out)";

/// Functions by number, for the places in samples.
class FunctionNames {
 public:
  using Numbers = std::vector<std::uint32_t>;

  std::uint32_t number_of(const SourceFunction& raw) {
    Key key{CleanText::name(raw.name).view(), raw.file.empty() ? "" : CleanText::name(raw.file).view(), raw.line};
    keys_.reserve(std::bit_ceil(keys_.size() + 1));
    const auto [entry, added] = numbers_.emplace(std::move(key), static_cast<std::uint32_t>(keys_.size()));
    if (added) keys_.push_back(&entry->first);
    return entry->second;
  }

  /// Outermost first. Valid until the next call.
  const Numbers& at(CodePlace place) {
    const std::uint64_t key = std::uint64_t{place.module} << 32 | place.address;
    if (const auto known = by_place_.find(key); known != by_place_.end()) return known->second;
    if (by_place_.size() >= max_cached_places) by_place_.clear();
    Numbers numbers;
    for (const SourceFunction& function : symbolizer_->functions_at(place)) numbers.push_back(number_of(function));
    return by_place_[key] = std::move(numbers);
  }

  [[nodiscard]] FunctionStats describe(std::uint32_t number) const {
    const auto& [name, file, line] = *keys_[number];
    return {name, file, line};
  }

  /// Whether it is in the library's headers, which a phase is opened through.
  [[nodiscard]] bool is_ours(std::uint32_t number) const {
    return std::get<1>(*keys_[number]).find("include/observatory/") != std::string::npos;
  }

 private:
  using Key = std::tuple<std::string, std::string, std::uint32_t>;

  std::unique_ptr<Symbolizer> symbolizer_ = obs_detail_profiler.make_symbolizer();
  std::map<Key, std::uint32_t> numbers_;
  std::vector<const Key*> keys_;
  std::unordered_map<std::uint64_t, Numbers> by_place_;
};

class FunctionTrees {
 public:
  void add(const FunctionSample& sample) {
    std::vector<Entry*> entries{&roots_[sample.path->id]};
    for (const std::uint32_t function : functions_of(sample)) {
      std::vector<Entry>& siblings = entries.back()->children;
      auto entry = std::ranges::find(siblings, function, &Entry::function);
      const bool overflows = entry == siblings.end() && entry_count_ >= max_function_entries;
      if (overflows) entry = std::ranges::find(siblings, overflow_, &Entry::function);
      if (entry == siblings.end()) {
        entry = siblings.insert(entry, {overflows ? overflow_ : function});
        ++entry_count_;
      }
      entries.push_back(&*entry);
      if (overflows) break;
    }
    for (Entry* entry : entries) entry->cpu_ns += sample.cpu_ns;
  }

  [[nodiscard]] FunctionsByPath list() const {
    FunctionsByPath all;
    for (const auto& [path, root] : roots_) all[path] = children_of(root);
    return all;
  }

 private:
  struct Entry {
    std::uint32_t function = 0;
    std::uint64_t cpu_ns = 0;
    std::vector<Entry> children{};
  };

  /// Outermost first, from the function that opened the phase, which may be inlined into another.
  FunctionNames::Numbers functions_of(const FunctionSample& sample) {
    const SampledStack& stack = sample.stack;
    FunctionNames::Numbers functions;
    for (std::size_t i = stack.depth; i-- > 0;) {
      const FunctionNames::Numbers& here = names_.at(stack.frames[i]);
      functions.insert(functions.end(), here.begin(), here.end());
    }
    if (stack.opener.module != 0) {
      FunctionNames::Numbers opener = names_.at(stack.opener);
      std::erase_if(opener, [&](std::uint32_t function) { return names_.is_ours(function); });
      const auto past_opener = std::ranges::mismatch(functions, opener).in1;
      if (past_opener != functions.begin()) functions.erase(functions.begin(), past_opener - 1);
    }
    functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
    const std::size_t levels = std::min(max_stack_levels, max_dump_levels - 1 - sample.path->depth);
    if (functions.size() > levels || stack.is_cut) {
      functions.erase(functions.begin(), functions.end() - static_cast<int>(std::min(levels - 1, functions.size())));
      functions.insert(functions.begin(), cut_);
    }
    return functions;
  }

  [[nodiscard]] Functions children_of(const Entry& parent) const {
    Functions functions;
    for (const Entry& entry : parent.children) {
      FunctionStats& function = functions.emplace_back(names_.describe(entry.function));
      function.cpu_ns = entry.cpu_ns;
      function.children = children_of(entry);
    }
    return functions;
  }

  FunctionNames names_;
  const std::uint32_t overflow_ = names_.number_of({std::string(overflow_text)});
  const std::uint32_t cut_ = names_.number_of({std::string(cut_stack_name)});
  std::unordered_map<std::uint32_t, Entry> roots_;
  std::size_t entry_count_ = 0;
};

// Under the slow features' lock, which fork() does not wait for. So the child starts afresh.
constinit FunctionTrees* summed_samples = nullptr;

}  // namespace

void sum_samples() noexcept {
  SampleBuffer* buffer = sample_buffer;
  if (buffer == nullptr) return;
  const SuppressRecording suppress;
  const std::lock_guard lock(locks->slow_features);
  try_allocating([&] {
    if (summed_samples == nullptr) summed_samples = std::make_unique<FunctionTrees>().release();
    buffer->take_all([](const FunctionSample& sample) { summed_samples->add(sample); });
  });
}

FunctionsByPath read_functions() {
  SampleBuffer* buffer = sample_buffer;
  if (buffer == nullptr) return {};
  try {
    const CancellationGuard no_cancellation;
    // The caller's own stack may be too small for the demangler.
    if (!buffer->is_empty()) start_quiet_thread("obs-functions", sum_samples).join();
  } catch (const std::system_error&) {
    record_problem(ProblemKind::thread_failed, "obs-functions", "the latest samples are missing");
  }
  const std::lock_guard lock(locks->slow_features);
  return summed_samples == nullptr ? FunctionsByPath{} : summed_samples->list();
}

void attach_functions(Snapshot& snapshot, const FunctionsByPath& functions) {
  if (functions.empty()) return;
  const auto attach = [&](std::uint32_t path, Functions& place) {
    if (const auto found = functions.find(path); found != functions.end()) place = found->second;
  };
  attach(root_path.id, snapshot.outside_functions);
  for (std::vector<PhaseStats>* siblings : sibling_lists(snapshot.phases)) {
    for (PhaseStats& phase : *siblings) attach(phase.id, phase.functions);
  }
}

void forget_functions() noexcept {
  if (SampleBuffer* buffer = sample_buffer) buffer->clear();
  summed_samples = nullptr;
}

}  // namespace observatory::detail

#include "recorder/stacks/function_names.h"

#include <algorithm>
#include <bit>
#include <system_error>
#include <utility>

#include "base/utf8.h"
#include "model/overflow.h"
#include "platform/cancellation_guard.h"
#include "platform/quiet_thread.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_cached_places = 100'000;
// Each phase and each function is three levels of JSON, and jq 1.6 reads 256.
constexpr std::size_t max_dump_levels = 84;
constexpr std::size_t max_stack_levels = 48;
constexpr std::size_t max_thread_names = 256;
constexpr std::string_view cut_stack_name = "(outer calls left out)";
constexpr std::string_view short_stack_name = "(callers unknown)";

// fork() does not wait for its lock, so the child starts afresh.
constinit FunctionNames* process_function_names = nullptr;

}  // namespace

FunctionNames::FunctionNames() { number_of({std::string(overflow_text)}); }

FunctionNumbers FunctionNames::numbers_of(const SampledStack& stack, const Path& path) {
  FunctionNumbers functions;
  for (std::size_t i = stack.depth; i-- > 0;) {
    const FunctionNumbers& here = at(stack.frames[i]);
    functions.insert(functions.end(), here.begin(), here.end());
  }
  // The function that opened the phase may be inlined into another.
  if (stack.opener.module != 0) {
    FunctionNumbers opener = at(stack.opener);
    std::erase_if(opener, [&](std::uint32_t function) { return is_ours(function); });
    const auto past_opener = std::ranges::mismatch(functions, opener).in1;
    if (past_opener != functions.begin()) functions.erase(functions.begin(), past_opener - 1);
  }
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  if (stack.ends_early) functions.insert(functions.begin(), number_of({std::string(short_stack_name)}));
  const std::size_t levels = std::min(max_stack_levels, max_dump_levels - 1 - path.depth);
  if (functions.size() > levels || stack.is_cut) {
    functions.erase(functions.begin(), functions.end() - static_cast<int>(std::min(levels - 1, functions.size())));
    functions.insert(functions.begin(), number_of({std::string(cut_stack_name)}));
  }
  return functions;
}

void FunctionNames::add_thread_row(FunctionNumbers& stack, std::string_view name) {
  if (thread_names_.size() < max_thread_names) thread_names_.emplace(name);
  stack.insert(stack.begin(),
               number_of({thread_names_.contains(name) ? "(thread " + std::string(name) + ')' : "(other threads)"}));
}

FunctionStats FunctionNames::describe(std::uint32_t number) const {
  const auto& [name, file, line] = *keys_[number];
  return {name, file, line};
}

std::uint32_t FunctionNames::number_of(const SourceFunction& raw) {
  Key key{CleanText::name(raw.name).view(), raw.file.empty() ? "" : CleanText::name(raw.file).view(), raw.line};
  keys_.reserve(std::bit_ceil(keys_.size() + 1));
  const auto [entry, added] = numbers_.emplace(std::move(key), static_cast<std::uint32_t>(keys_.size()));
  if (added) keys_.push_back(&entry->first);
  return entry->second;
}

const FunctionNumbers& FunctionNames::at(CodePlace place) {
  const std::uint64_t key = std::uint64_t{place.module} << 32 | place.address;
  if (const auto known = by_place_.find(key); known != by_place_.end()) return known->second;
  if (by_place_.size() >= max_cached_places) by_place_.clear();
  FunctionNumbers numbers;
  for (const SourceFunction& function : symbolizer_->functions_at(place)) numbers.push_back(number_of(function));
  return by_place_[key] = std::move(numbers);
}

bool FunctionNames::is_ours(std::uint32_t number) const {
  return std::get<1>(*keys_[number]).find("include/observatory/") != std::string::npos;
}

FunctionNames& function_names() {
  if (process_function_names == nullptr) process_function_names = std::make_unique<FunctionNames>().release();
  return *process_function_names;
}

void forget_function_names() noexcept { process_function_names = nullptr; }

void run_on_naming_thread(void (*job)() noexcept) {
  try {
    const CancellationGuard no_cancellation;
    start_quiet_thread("obs-functions", job).join();
  } catch (const std::system_error&) {
    record_problem(ProblemKind::thread_failed, "obs-functions", "the latest samples are missing");
  }
}

}  // namespace observatory::detail

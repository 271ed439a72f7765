#include "recorder/stacks/span_samples.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "base/locks.h"
#include "model/overflow.h"
#include "recorder/per_process.h"

namespace observatory::detail {
namespace {

constexpr std::size_t samples_remembered = 16'384;
constexpr std::size_t most_waits_per_span = 32;
// By then every feature has named the samples of a span.
constexpr std::int64_t longest_naming_ns = 10'000'000'000;

using Claims = std::vector<std::weak_ptr<SpanSamples>>;

constinit std::atomic<bool> samples_are_expected{false};
constinit std::atomic<std::uint64_t> samples_ever_remembered{0};
constinit PerProcess<std::deque<RecentSample>> recent_samples;  // Under the slow features' lock.
constinit PerProcess<Claims> open_claims;                       // Under the features' lock.

}  // namespace

std::shared_ptr<SpanSamples> SpanSamples::claim(ThreadSpan span) {
  if (!samples_are_expected) return nullptr;
  auto samples = std::make_shared<SpanSamples>(span);
  const std::lock_guard lock(locks->features);
  Claims& claims = open_claims.get();
  if (claims.size() == claims.capacity()) std::erase_if(claims, [](const auto& claim) { return claim.expired(); });
  claims.push_back(samples);
  return samples;
}

void SpanSamples::add(const RecentSample& sample) {
  if (sample.wait_kind.empty()) return functions_.add(sample.path, sample.stack, sample.ns);
  std::tuple wait{sample.path, sample.wait_kind, sample.waited_on};
  if (wait_keys_.size() >= most_waits_per_span && !wait_keys_.contains(wait)) std::get<2>(wait) = overflow_text;
  waits_.add(wait_keys_.try_emplace(std::move(wait), wait_keys_.size()).first->second, sample.stack, sample.ns);
}

void SpanSamples::catch_up() {
  if (is_whole_) return;
  const std::deque<RecentSample>& recent = recent_samples.get();
  const std::uint64_t all = samples_ever_remembered;
  const std::uint64_t unseen = std::min<std::uint64_t>(all - std::exchange(samples_seen_, all), recent.size());
  std::for_each(recent.end() - static_cast<std::ptrdiff_t>(unseen), recent.end(), [&](const RecentSample& sample) {
    if (sample.thread == span_.thread && sample.at_ns >= span_.start_ns && sample.at_ns <= span_.end_ns) add(sample);
  });
  functions_.forget_frequencies();
  waits_.forget_frequencies();
}

std::map<std::uint32_t, PathSamples> SpanSamples::list() {
  const std::lock_guard lock(locks->slow_features);
  catch_up();
  std::map<std::uint32_t, PathSamples> all;
  for (auto& [path, functions] : functions_.list(&FunctionStats::cpu_ns)) {
    all[static_cast<std::uint32_t>(path)].functions = std::move(functions);
  }
  StackTrees::Listing trees = waits_.list(&FunctionStats::blocked_ns);
  for (const auto& [wait, key] : wait_keys_) {
    const auto& [path, kind, object] = wait;
    all[path].waits.push_back({std::string(kind), object, sampled_weight(trees[key], &FunctionStats::blocked_ns)});
    all[path].waits.back().functions = std::move(trees[key]);
  }
  return all;
}

void expect_samples() noexcept { samples_are_expected = true; }

void remember_sample(RecentSample sample) {
  std::deque<RecentSample>& recent = recent_samples.get();
  recent.push_back(std::move(sample));
  ++samples_ever_remembered;
  if (recent.size() > samples_remembered) recent.pop_front();
}

void serve_claims() {
  std::unique_lock lock(locks->features);
  const Claims claims = open_claims.get();
  lock.unlock();
  const std::deque<RecentSample>& recent = recent_samples.get();
  for (const std::weak_ptr<SpanSamples>& claim : claims) {
    const std::shared_ptr<SpanSamples> samples = claim.lock();
    if (!samples) continue;
    samples->catch_up();
    samples->is_whole_ |= !recent.empty() && recent.back().at_ns > samples->span_.end_ns + longest_naming_ns;
  }
  lock.lock();
  std::erase_if(open_claims.get(), [](const std::weak_ptr<SpanSamples>& claim) {
    const std::shared_ptr<SpanSamples> samples = claim.lock();
    return !samples || samples->is_whole_;
  });
}

std::uint64_t eighths_of_samples_remembered() noexcept { return samples_ever_remembered / (samples_remembered / 8); }

}  // namespace observatory::detail

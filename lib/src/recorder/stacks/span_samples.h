// The samples of one call, for a kept slow run or an incident. The features that sample remember their latest samples
// here, and a claim copies its own out of those before they are dropped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "model/waits.h"
#include "recorder/stacks/stack_trees.h"

namespace observatory::detail {

/// A span of one thread's wall time.
struct ThreadSpan {
  std::uint32_t thread = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

struct RecentSample {
  std::uint32_t thread = 0;
  std::uint32_t path = 0;
  std::int64_t at_ns = 0;
  std::uint64_t ns = 0;
  FunctionNumbers stack{};
  std::string_view wait_kind{};  ///< A literal. Empty for a sample of computing.
  std::string waited_on{};
};

struct PathSamples {
  Functions functions{};
  Waits waits{};
};

/// Threads: any, with recording suppressed. Freeing one takes no lock.
class SpanSamples {
 public:
  explicit SpanSamples(ThreadSpan span) noexcept : span_(span) {}

  /// For a span that has ended. Null if nothing has been sampled in this process. It waits for no naming.
  static std::shared_ptr<SpanSamples> claim(ThreadSpan span);

  /// By path id. It takes the slow features' lock.
  std::map<std::uint32_t, PathSamples> list();

 private:
  friend void serve_claims();

  static constexpr std::size_t usual_entries = 256;

  void add(const RecentSample& sample);
  void catch_up();

  ThreadSpan span_;
  std::uint64_t samples_seen_ = 0;
  bool is_whole_ = false;
  StackTrees functions_{usual_entries};
  StackTrees waits_{usual_entries};
  std::map<std::tuple<std::uint32_t, std::string_view, std::string>, std::uint64_t>
      wait_keys_;  // By path, kind, object.
};

/// A feature calls this as it is switched on. Threads: any.
void expect_samples() noexcept;

/// Under the slow features' lock: the first for each sample, and the second after each batch.
void remember_sample(RecentSample sample);
void serve_claims();

/// Rises whenever an eighth of the remembered samples has been replaced. Threads: any.
std::uint64_t eighths_of_samples_remembered() noexcept;

}  // namespace observatory::detail

#include "features/metrics/callbacks.h"

#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>

#include "base/locks.h"
#include "features/metrics/start_metrics.h"
#include "platform/cancellation_guard.h"
#include "platform/exit_guard.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {

struct Callback {
  MetricEntry* metric = nullptr;
  std::function<double()> read;
  CallbackLock lock{};
  Callback* older = nullptr;  ///< Of the same name. A replacement is often made just before the old one goes.
  std::atomic<bool> removed{false};
};

namespace {

constexpr std::chrono::microseconds retry_interval{200};

/// A running callback. It lives on its thread's stack.
struct Call {
  Callback* callback = nullptr;
  Call* next = nullptr;
  bool owns_callback = false;  // The function destroyed its own gauge.
  bool stuck = false;
};

// Under the features' lock.
constinit Call* running_calls = nullptr;
/// exit() may hold a lock that a running call waits for, so all of its destructors together wait only this long.
constinit std::chrono::microseconds patience_at_exit = std::chrono::seconds(1);

OBS_DETAIL_TLS Call* own_call = nullptr;

bool runs_elsewhere(const Callback* callback) noexcept {
  for (const Call* call = running_calls; call != nullptr; call = call->next) {
    if (call->callback == callback && call != own_call) return true;
  }
  return false;
}

/// Never blocks on the host's lock, since its holder may be waiting in remove_callback() for this call to end.
std::optional<double> call_under_its_lock(const Callback& callback) {
  const CallbackLock& lock = callback.lock;
  if (lock.mutex == nullptr) return callback.read();
  while (!lock.try_lock(lock.mutex)) {
    if (callback.removed) return std::nullopt;
    std::this_thread::sleep_for(retry_interval);
  }
  const std::unique_ptr<void, void (*)(void*)> held(lock.mutex, lock.unlock);
  return callback.read();
}

void destroy_callback(Callback* callback) noexcept {
  // The function is the host's memory, so freeing it is recorded.
  callback->read = nullptr;
  const SuppressRecording suppress;
  delete callback;
}

}  // namespace

Callback* add_callback(MetricType type, std::string_view name, MetricOptions options, CallbackLock hosts_lock,
                       std::function<double()>&& read) noexcept {
  if (is_reentered(name)) return nullptr;
  const SuppressRecording suppress;
  start_metrics();
  return unless_out_of_memory<Callback*>(nullptr, [&]() -> Callback* {
    MetricEntry* metric = declare_metric(name, options, {type, true});
    if (metric == nullptr) return nullptr;
    auto callback = std::make_unique<Callback>();
    const std::lock_guard lock(locks->features);
    callback->older = metric->callback;
    callback->metric = metric;
    callback->lock = hosts_lock;
    callback->read.swap(read);
    return metric->callback = callback.release();
  });
}

void remove_callback(Callback* callback) noexcept {
  {
    const CancellationGuard no_cancellation;
    std::unique_lock lock(locks->features);
    Callback** link = &callback->metric->callback;
    while (*link != callback) link = &(*link)->older;
    *link = callback->older;
    callback->removed = true;
    while (runs_elsewhere(callback)) {
      if (exit_has_begun()) patience_at_exit -= retry_interval;
      if (patience_at_exit.count() < 0 || exit_interrupted_allocator()) return;
      lock.unlock();
      std::this_thread::sleep_for(retry_interval);
      lock.lock();
    }
  }
  if (own_call != nullptr && own_call->callback == callback) {
    own_call->owns_callback = true;
  } else if (!exit_interrupted_allocator()) {
    destroy_callback(callback);
  }
}

std::optional<double> read_callback(MetricEntry& metric) noexcept {
  if (own_call != nullptr) return std::nullopt;
  Call call;
  {
    const std::lock_guard lock(locks->features);
    if (metric.callback == nullptr) return std::nullopt;
    if (metric.callback->older != nullptr) {
      record_problem(ProblemKind::metric_conflict, metric.name,
                     "while an older callback lives, and the newer one is read");
    }
    call = {metric.callback, running_calls};
    running_calls = own_call = &call;
  }
  std::optional<double> value;
  try {
    const CancellationGuard no_cancellation;
    value = call_under_its_lock(*call.callback);
  } catch (...) {
    record_problem(ProblemKind::callback_failed, metric.name);
  }
  {
    const std::lock_guard lock(locks->features);
    Call** link = &running_calls;
    while (*link != &call) link = &(*link)->next;
    *link = call.next;
    own_call = nullptr;
  }
  if (call.owns_callback) destroy_callback(call.callback);
  if (value && metric.shape.type == MetricType::counter && !(*value >= 0 && std::isfinite(*value))) {
    record_problem(*value < 0 ? ProblemKind::negative_add : ProblemKind::nan_value, metric.name);
    return std::nullopt;
  }
  return value;
}

bool can_read_callback(const MetricEntry& metric) noexcept {
  if (own_call != nullptr) return false;
  const std::lock_guard lock(locks->features);
  return metric.callback != nullptr;
}

bool is_callback_stuck(const MetricEntry& metric) noexcept {
  const std::lock_guard lock(locks->features);
  for (const Call* call = running_calls; call != nullptr; call = call->next) {
    if (call->callback == metric.callback && call->stuck) return true;
  }
  return false;
}

void mark_callback_stuck(MetricEntry& metric) noexcept {
  const std::lock_guard lock(locks->features);
  for (Call* call = running_calls; call != nullptr; call = call->next) {
    if (call->callback == metric.callback) call->stuck = true;
  }
}

void forget_callback_calls() noexcept {
  running_calls = own_call;
  if (own_call != nullptr) own_call->next = nullptr;
}

}  // namespace observatory::detail

#include "metrics/callbacks.h"

#include <pthread.h>

#include <cmath>
#include <memory>
#include <utility>

#include "base/cancellation_guard.h"
#include "base/locks.h"
#include "record/hooks.h"
#include "record/suppress_recording.h"
#include "registry/problems.h"

namespace observatory::detail {

struct Callback {
  MetricEntry* metric = nullptr;
  std::function<double()> read;
  Callback* older = nullptr;  ///< Of the same name. A replacement is often made just before the old one goes.
  bool stuck = false;
};

namespace {

/// A running callback. It lives on its thread's stack.
struct Call {
  Callback* callback = nullptr;
  Call* next = nullptr;
  bool owns_callback = false;  // The function destroyed its own gauge.
  bool stuck = false;
};

// Under the callbacks lock.
constinit Call* running_calls = nullptr;
constinit pthread_cond_t call_ended = PTHREAD_COND_INITIALIZER;

OBS_DETAIL_TLS Call* own_call = nullptr;

bool runs_elsewhere(const Callback* callback) noexcept {
  for (const Call* call = running_calls; call != nullptr; call = call->next) {
    if (call->callback == callback && call != own_call) return true;
  }
  return false;
}

void destroy_callback(Callback* callback) noexcept {
  // The function is the host's memory, so freeing it is recorded.
  callback->read = nullptr;
  const SuppressRecording suppress;
  delete callback;
}

}  // namespace

Callback* add_callback(MetricType type, std::string_view name, MetricOptions options,
                       std::function<double()>&& read) noexcept {
  if (is_reentered(name)) return nullptr;
  const SuppressRecording suppress;
  runtime_hooks.start_up();
  return unless_out_of_memory<Callback*>(nullptr, [&]() -> Callback* {
    MetricEntry* metric = declare_metric(name, options, {type, true});
    if (metric == nullptr) return nullptr;
    auto callback = std::make_unique<Callback>();
    const std::lock_guard lock(locks->callbacks);
    callback->older = metric->callback;
    callback->metric = metric;
    callback->read.swap(read);
    return metric->callback = callback.release();
  });
}

void remove_callback(Callback* callback) noexcept {
  {
    const CancellationGuard no_cancellation;
    const std::lock_guard lock(locks->callbacks);
    Callback** link = &callback->metric->callback;
    while (*link != callback) link = &(*link)->older;
    *link = callback->older;
    while (runs_elsewhere(callback)) pthread_cond_wait(&call_ended, locks->callbacks.native_handle());
  }
  if (own_call != nullptr && own_call->callback == callback) {
    own_call->owns_callback = true;
  } else {
    destroy_callback(callback);
  }
}

std::optional<double> read_callback(MetricEntry& metric) noexcept {
  if (own_call != nullptr) return std::nullopt;
  Call call;
  {
    const std::lock_guard lock(locks->callbacks);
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
    value = call.callback->read();
  } catch (...) {
    record_problem(ProblemKind::callback_failed, metric.name);
  }
  {
    const std::lock_guard lock(locks->callbacks);
    Call** link = &running_calls;
    while (*link != &call) link = &(*link)->next;
    *link = call.next;
    call.callback->stuck = false;
    own_call = nullptr;
    pthread_cond_broadcast(&call_ended);
  }
  if (call.owns_callback) destroy_callback(call.callback);
  if (value && metric.shape.type == MetricType::counter && !(*value >= 0 && std::isfinite(*value))) {
    record_problem(*value < 0 ? ProblemKind::negative_add : ProblemKind::nan_value, metric.name);
    return std::nullopt;
  }
  return value;
}

CallbackState callback_state(const MetricEntry& metric) noexcept {
  if (own_call != nullptr) return {};
  const std::lock_guard lock(locks->callbacks);
  if (metric.callback == nullptr || !metric.callback->stuck) return {metric.callback};
  const Call* call = running_calls;
  while (call != nullptr && !call->stuck) call = call->next;
  return {metric.callback, metric.callback->stuck = call != nullptr};
}

void mark_callback_stuck(MetricEntry& metric) noexcept {
  const std::lock_guard lock(locks->callbacks);
  if (metric.callback == nullptr) return;
  metric.callback->stuck = true;
  for (Call* call = running_calls; call != nullptr; call = call->next) {
    if (call->callback == metric.callback) call->stuck = true;
  }
}

void forget_callback_calls() noexcept {
  call_ended = PTHREAD_COND_INITIALIZER;
  running_calls = own_call;
  if (own_call != nullptr) own_call->next = nullptr;
}

}  // namespace observatory::detail

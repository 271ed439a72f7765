// Runs the host's callbacks and collectables so that one which never returns costs only its own result.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

namespace observatory::server_detail {

/// Set when a server stops. Null where there is no server.
using StopFlag = std::shared_ptr<const std::atomic<bool>>;

struct HostCall {
  const void* callee = nullptr;  ///< Identifies the host's function from one request to the next.
  std::function<void()> run{};   ///< Must not throw, and owns what it touches, since it may outlast its request.
};

enum class CallOutcome { returned, stuck, cancelled };

/// Makes the calls on other threads, and waits for a bounded time. A callee that is stuck, in any request of this
/// process, is not called again until it has returned. No call starts once `stopped` is set, and a running one keeps
/// `stopped` alive. Threads: any. Throws std::bad_alloc.
std::vector<CallOutcome> call_host(std::vector<HostCall> calls, const StopFlag& stopped);

}  // namespace observatory::server_detail

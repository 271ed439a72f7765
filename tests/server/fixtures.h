#pragma once

#include <gmock/gmock.h>
#include <observatory/observatory.h>
#include <observatory/server.h>
#include <observatory/testing.h>
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <numeric>

#include "client.h"
#include "manual_deadlines.h"
#include "process_state.h"

using observatory::handle;
using observatory::serve;
using observatory::Server;
using observatory::ServerOptions;
using testing::HasSubstr;
using testing::Not;
using Stopwatch = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// On a free loopback port, whatever the environment says, and with no history to take snapshots of its own.
inline ServerOptions local() { return {.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = 0}; }

/// Options under which `hook` runs just after each snapshot that a route takes.
inline ServerOptions with_hook(std::function<void()> hook) {
  struct Hook : prometheus::Collectable {
    std::function<void()> run;
    std::vector<prometheus::MetricFamily> Collect() const override {
      run();
      return {};
    }
  };
  const auto collectable = std::make_shared<Hook>();
  collectable->run = std::move(hook);
  ServerOptions options = local();
  options.prometheus.collectables = {collectable};
  return options;
}

/// Options under which /metrics is a little over `mebibytes` long, and still cheap to write.
inline ServerOptions with_large_scrape(std::size_t mebibytes) {
  std::vector<double> bounds(64 * mebibytes);
  std::iota(bounds.begin(), bounds.end(), 1);
  observatory::Histogram("wide", "", bounds).observe(1);
  ServerOptions options = local();
  options.prometheus.labels = {{"padding", std::string(16 << 10, 'x')}};
  return options;
}

/// A gauge whose callback blocks until this is destroyed.
class StuckGauge {
 public:
  ~StuckGauge() { released_ = true; }
  [[nodiscard]] int calls() const { return calls_; }

 private:
  std::atomic<int> calls_{0};
  std::atomic<bool> released_{false};
  observatory::CallbackGauge gauge_{"stuck", "", [this] {
                                      ++calls_;
                                      return eventually([this] { return released_.load(); }) ? 1.0 : 0.0;
                                    }};
};

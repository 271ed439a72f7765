// What the core's public headers declare, for systems other than Linux. A test fails if a function is missing here.
#include <observatory/c.h>
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <cerrno>
#include <new>
#include <utility>

#include "reason.h"

// NOLINTBEGIN(readability-named-parameter,readability-convert-member-functions-to-static,modernize-use-equals-default)
namespace observatory {

void set_enabled(bool) noexcept {}
void set_clock(Clock) noexcept {}
void set_profiling(const Profiling&) noexcept {}
void set_limits(const Limits&) noexcept {}
void set_idle(std::string_view) noexcept {}
void set_budget(std::string_view, std::chrono::nanoseconds) noexcept {}
void set_thread_name(std::string_view) noexcept {}
void set_label(std::string_view) noexcept {}
void reset() noexcept {}

testing::ManualClock::ManualClock() noexcept {}
testing::ManualClock::~ManualClock() {}
void testing::ManualClock::advance(std::chrono::nanoseconds) noexcept {}

PhaseList::PhaseList(std::vector<PhaseStats> phases) noexcept : std::vector<PhaseStats>(std::move(phases)) {}
PhaseList::~PhaseList() {}

Snapshot snapshot(const SnapshotOptions&) noexcept {
  try {
    Snapshot empty;
    empty.clock = "steady";
    empty.problems.push_back({"unsupported_system", 1, OBS_STUB_REASON});
    return empty;
  } catch (const std::bad_alloc&) {
    return {};
  }
}

Snapshot operator-(const Snapshot&, const Snapshot&) noexcept { return snapshot(); }
Snapshot merge(const std::vector<Snapshot>&) noexcept { return snapshot(); }
Snapshot filtered(const Snapshot&, std::string_view) noexcept { return snapshot(); }
DumpResult read_dump(std::string_view) noexcept { return {{}, detail::stub_reason()}; }

std::string_view report(const Snapshot&, Zone&, const ReportOptions& options) noexcept {
  switch (options.format) {
    case Format::json:
      return R"({"format":"observatory","version":1,"process":{"name":"","pid":0,"started_unix_ms":0},)"
             R"("clock":"steady","taken_unix_ms":0,"elapsed_ns":0,"resets":0,"phase_cost_ns":0,"phases":[],)"
             R"("metrics":[],"threads":[],"slowest":[],)"
             R"("problems":[{"kind":"unsupported_system","count":1,"message":")" OBS_STUB_REASON "\"}]}\n";
    case Format::trace:
      return "{\"traceEvents\":[]}\n";
    case Format::nvp:
    case Format::folded:
      return "";
    case Format::tree:
    case Format::flat:
    case Format::pipeline:
      break;
  }
  return OBS_STUB_REASON "\n";
}

bool write_report() noexcept {
  errno = ENOSYS;
  return false;
}

bool write_report(std::string_view) noexcept { return write_report(); }
bool write_open_phases(int) noexcept { return false; }

// Only dead branches of the inline code call these, and a compiler need not remove those.
namespace detail {

Origin current_origin() noexcept { return {}; }
Token innermost_token() noexcept { return 0; }
void unwind_to(Token) noexcept {}
void set_detail(Token, std::string_view) noexcept {}
Token enter_task(const Origin*, std::string_view) noexcept { return 0; }
SuspendedTask* suspend(Token) noexcept { return nullptr; }
void resume(Token, SuspendedTask*) noexcept {}
Snapshot finish_capture(Token) noexcept { return {}; }
void end_described_capture(Token, const std::function<std::string()>&, Snapshot*) noexcept {}
SeriesKey declare(MetricType, std::string_view, MetricOptions, const std::vector<double>&) noexcept { return 0; }
void add_slowly(SeriesKey, std::uint64_t) noexcept {}
void add_real(SeriesKey, double) noexcept {}
void refuse_negative(SeriesKey) noexcept {}
void change_gauge(SeriesKey, GaugeChange, double) noexcept {}
void observe(SeriesKey, double) noexcept {}
Callback* add_callback(MetricType, std::string_view, MetricOptions, CallbackLock, std::function<double()>&&) noexcept {
  return nullptr;
}
void remove_callback(Callback*) noexcept {}
MetricEntry* declare_family(MetricType, std::string_view, MetricOptions, const std::vector<std::string>&,
                            const std::vector<double>&) noexcept {
  return nullptr;
}
SeriesKey series_of(MetricEntry*, const LabelValue*, std::size_t) noexcept { return 0; }
bool remove_series(MetricEntry*, const LabelValue*, std::size_t) noexcept { return false; }

}  // namespace detail
}  // namespace observatory

void obs_set_thread_name(const char*) noexcept {}
void obs_set_label(const char*) noexcept {}
void obs_set_idle(const char*) noexcept {}
void obs_set_budget(const char*, int64_t) noexcept {}
void obs_set_profiling(int, int) noexcept {}
void obs_set_profile(const char*) noexcept {}
void obs_set_enabled(int) noexcept {}
void obs_set_limits(obs_limits) noexcept {}
void obs_reset() noexcept {}
int obs_write_open_phases(int) noexcept { return 0; }
int obs_write_report(const char*) noexcept { return observatory::write_report() ? 1 : 0; }
// NOLINTEND(readability-named-parameter,readability-convert-member-functions-to-static,modernize-use-equals-default)

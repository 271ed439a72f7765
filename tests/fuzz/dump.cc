#include <observatory/report.h>

#include <string>

#include "targets.h"

namespace fuzz {
namespace {

constexpr std::string_view valid_dump =
    R"({"format":"observatory","version":1,"process":{"name":"p","pid":1,"started_unix_ms":2},"clock":"tsc",)"
    R"("taken_unix_ms":3,"elapsed_ns":4,"resets":0,"phase_cost_ns":0.5,"phases":[{"name":"a","calls":1,"open":0,)"
    R"("total_ns":9,"self_ns":9,"budget_ns":5,"duration":{"count":1,"sum_ns":9,"max_ns":9,"p50_ns":9,"p90_ns":9,)"
    R"("p99_ns":9,"buckets":[{"le_ns":9,"count":1}]},"memory":{"allocated_bytes":1,"peak_bytes":1,"peak_detail":""},)"
    R"("counters":{"c":1},"children":[]}],"metrics":[{"name":"c","type":"counter","help":"","unit":"","series":[)"
    R"({"labels":{"l":"v"},"value":1}]},{"name":"g","type":"gauge","help":"","unit":"bytes","series":[{"labels":{},)"
    R"("value":1}]},{"name":"h","type":"histogram","help":"","unit":"","series":[{"labels":{},"count":1,"sum":1,)"
    R"("buckets":[{"le":1,"count":1},{"le":"+Inf","count":0}]}]}],"threads":[{"id":1,"name":"t","stack":[{"name":"a",)"
    R"("open_ns":1}]}],"slowest":[{"name":"a","runs":[{"detail":"","duration_ns":9,"ended_unix_ms":3,"thread":1,)"
    R"("path":["a"],"phases":[]}],"recent":[]}],"problems":[{"kind":"k","count":1,"message":"m"}]})";

void check_dump(std::string_view text) {
  const observatory::DumpResult read = observatory::read_dump(text);
  if (!read) {
    for (const unsigned char byte : read.error) require(byte >= ' ', "an error is one line");
    return;
  }
  observatory::Zone zone;
  static const observatory::Snapshot valid = observatory::read_dump(valid_dump).snapshot;
  require(!valid.phases.empty(), "the dump that inputs are spliced into is valid");
  for (const auto& snapshot : {read.snapshot, observatory::merge({read.snapshot, valid}), read.snapshot - valid}) {
    const std::string_view written = observatory::report(snapshot, zone, observatory::Format::json);
    const observatory::DumpResult again = observatory::read_dump(written);
    require(observatory::report(again.snapshot, zone, observatory::Format::json) == written, "a dump reads back");
    require(!observatory::report(snapshot, zone).empty(), "what was read can be reported");
  }
}

}  // namespace

/// Short random inputs never get past the required keys, so each also replaces a part of a valid dump.
void dump(std::string_view input) {
  check_dump(input);
  if (input.size() < 3) return;
  const auto byte = [&](std::size_t index) -> std::size_t { return static_cast<unsigned char>(input[index]); };
  const std::size_t place = (byte(0) << 8U | byte(1)) % valid_dump.size();
  check_dump(std::string(valid_dump).replace(place, byte(2) % 8, input.substr(3)));
}

}  // namespace fuzz

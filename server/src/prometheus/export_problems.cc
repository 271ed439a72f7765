#include "prometheus/export_problems.h"

#include <algorithm>
#include <atomic>
#include <initializer_list>

#include "base/utf8.h"

namespace observatory::server_detail {
namespace {

constinit std::atomic<std::uint64_t> stuck_collectable_count{0};

void count_export_problem(std::vector<Problem>& problems, std::string_view kind,
                          std::initializer_list<std::string_view> message) {
  auto known = std::find_if(problems.begin(), problems.end(), [&](const Problem& one) { return one.kind == kind; });
  if (known == problems.end()) {
    known = problems.insert(known, Problem{std::string(kind)});
    for (const std::string_view part : message) known->message += part;
    detail::repair_utf8(known->message);
  }
  ++known->count;
}

}  // namespace

void ExportProblems::name_collision(std::string_view left_out, std::string_view holder, std::string_view name,
                                    bool with_host) {
  count_export_problem(with_host ? host_ : own_, with_host ? "host_name_collision" : "name_collision",
                       {"/metrics leaves out ", left_out, ": it needs the name ", name, ", which is taken by ", holder,
                        ". Rename one of them."});
}

void ExportProblems::label_renamed(std::string_view owner, std::string_view label, std::string_view name,
                                   bool of_host) {
  count_export_problem(of_host ? host_ : own_, of_host ? "host_label_collision" : "label_collision",
                       {"/metrics calls the label \"", label, "\" of ", owner, " ", name,
                        ", because its own name is taken or reserved. Rename the label."});
}

void ExportProblems::host_series_repeated(std::string_view metric) {
  count_export_problem(host_, "host_series_repeated",
                       {"The host's metric \"", metric,
                        "\" has two series with the same labels, so the later one is left out. Register it once."});
}

void ExportProblems::host_collect_failed(std::size_t index) {
  count_export_problem(host_, "host_collect_failed",
                       {"Collect() of PrometheusOptions::collectables[", std::to_string(index),
                        "] threw, so its metrics are left out. Catch the exception in it."});
}

void ExportProblems::host_collect_stuck(std::size_t index) {
  if (!stuck_) {
    stuck_ = {std::string(stuck_kind), 0,
              "Collect() of PrometheusOptions::collectables[" + std::to_string(index) +
                  "] did not answer in time, so its metrics are left out. "
                  "Look for a thread that hangs holding a lock which it takes."};
  }
  ++stuck_->count;
  ++stuck_collectable_count;
}

std::uint64_t collectables_found_stuck() noexcept { return stuck_collectable_count; }

std::string describe(std::string_view what, std::string_view name) {
  return std::string(what).append(" \"").append(name).append("\"");
}

}  // namespace observatory::server_detail

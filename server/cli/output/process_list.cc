#include "output/process_list.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>

namespace observatory::cli {
namespace {

constexpr std::size_t processes_listed = 200;
constexpr std::size_t names_of_a_process = 8;

std::vector<std::pair<std::string, double>> hottest_names(const Snapshot& snapshot) {
  std::map<std::string_view, double> self_ns;
  for (std::vector<const std::vector<PhaseStats>*> lists{&snapshot.phases}; !lists.empty();) {
    const std::vector<PhaseStats>& siblings = *lists.back();
    lists.pop_back();
    for (const PhaseStats& phase : siblings) {
      if (phase.self_ns != 0 && !phase.idle) self_ns[phase.name] += phase.self_ns;
      lists.push_back(&phase.children);
    }
  }
  std::vector<std::pair<std::string_view, double>> all(self_ns.begin(), self_ns.end());
  std::ranges::stable_sort(all, std::greater(), &decltype(all)::value_type::second);
  all.resize(std::min(all.size(), names_of_a_process));
  return {all.begin(), all.end()};
}

}  // namespace

void ProcessList::add(const Snapshot& snapshot) {
  double total_ns = 0;
  for (const PhaseStats& phase : snapshot.phases) total_ns += phase.total_ns;
  ++count_;
  total_ns_ += total_ns;
  if (longest_.size() == processes_listed) {
    if (total_ns <= longest_.back().total_ns) return;
    longest_.pop_back();
  }
  const ProcessInfo& process = snapshot.process;
  longest_.insert(std::ranges::upper_bound(longest_, total_ns, std::greater(), &Process::total_ns),
                  {process.label.empty() ? process.name : process.label, process.pid, snapshot.elapsed_ns, total_ns,
                   snapshot.cpu_ns, hottest_names(snapshot)});
}

void ProcessList::write(detail::JsonWriter& json, bool with_names) const {
  json.open('{');
  json.field("count", count_);
  json.field("total_ns", total_ns_);
  json.key("longest");
  json.open('[');
  for (const Process& process : longest_) {
    json.open('{');
    json.field("name", with_names ? std::string_view(process.name) : "process");
    json.field("pid", process.pid);
    json.field("elapsed_ns", process.elapsed_ns);
    json.field("total_ns", process.total_ns);
    json.field_if_set("cpu_ns", process.cpu_ns);
    json.key("hottest");
    json.open('[');
    for (const auto& [name, self_ns] : process.hottest) {
      json.open('{');
      json.field("name", name);
      json.field("self_ns", self_ns);
      json.close('}');
    }
    json.close(']');
    json.close('}');
  }
  json.close(']');
  json.close('}');
}

}  // namespace observatory::cli

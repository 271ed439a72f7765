#include "features/waits/wait_table.h"

#include "model/overflow.h"

namespace observatory::detail {
namespace {

// Of one path and kind. A database makes new files for good, so later ones go by their folder.
constexpr std::size_t most_files = 8;
constexpr std::size_t most_objects = 32;
constexpr std::uint64_t most_wait_entries = 4096;

}  // namespace

WaitTable::Entry& WaitTable::entry_of(Objects& objects, const std::string& object) {
  if (const auto known = objects.find(object); known != objects.end()) return known->second;
  const bool goes_by_folder = object.starts_with('/') && objects.size() >= most_files;
  std::string name = goes_by_folder ? object.substr(0, object.rfind('/')) + "/*" : object;
  const bool is_full = objects.size() >= most_objects || entries_ >= most_wait_entries;
  if (is_full && !name.empty() && !objects.contains(name)) name = overflow_text;
  const auto [entry, added] = objects.try_emplace(std::move(name), Entry{entries_});
  if (added) ++entries_;
  return entry->second;
}

void WaitTable::add(const WaitSample& sample, const std::string& object, std::uint64_t ns) {
  Entry& entry = entry_of(waits_[{sample.path->id, sample.kind}], object);
  entry.ns += ns;
  trees_.add(entry.tree, sample.stack, ns);
}

WaitsByPath WaitTable::list() const {
  StackTrees::Listing trees = trees_.list(&FunctionStats::blocked_ns);
  WaitsByPath all;
  for (const auto& [place, objects] : waits_) {
    for (const auto& [object, entry] : objects) {
      all[place.first].push_back(
          {std::string(word_for(place.second)), object, static_cast<double>(entry.ns), std::move(trees[entry.tree])});
    }
  }
  return all;
}

}  // namespace observatory::detail

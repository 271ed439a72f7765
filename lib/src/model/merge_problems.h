#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/saturation.h"

namespace observatory::detail {

/// The problems of a merge's inputs and its own, summed by kind and message. Threads: one.
class MergeProblems {
 public:
  void add(const Problem& problem) {
    const auto [place, added] = places_[problem.kind].try_emplace(problem.message, problems_.size());
    if (added) problems_.push_back({problem.kind, 0, problem.message});
    problems_[place->second].count = saturating_sum(problems_[place->second].count, problem.count);
  }

  void add_conflict(std::string message) { add({"merge_conflict", 1, std::move(message)}); }

  std::vector<Problem> take() && { return std::move(problems_); }

 private:
  std::vector<Problem> problems_;
  std::unordered_map<std::string, std::unordered_map<std::string, std::size_t>> places_;
};

}  // namespace observatory::detail

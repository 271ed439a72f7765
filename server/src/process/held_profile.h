#pragma once

#include <observatory/snapshot.h>

#include <string>
#include <vector>

#include "model/profile_hold.h"
#include "model/profile_words.h"

namespace observatory::server_detail {

/// Has on, while it lives, those of the switches asked for that the program has the libraries for. Making and
/// destroying one can wait for as long as a snapshot takes. Threads: one at a time.
class HeldProfile {
 public:
  explicit HeldProfile(const detail::ProfileWords& asked);
  HeldProfile(const HeldProfile&) = delete;
  HeldProfile& operator=(const HeldProfile&) = delete;
  ~HeldProfile() { detail::release_profiling(hold_); }

  /// Has the window between these two say why any switch is off.
  void explain(Snapshot& earlier, Snapshot& later) const;

 private:
  detail::ProfileHold hold_;
  std::vector<std::string> advice_;
};

}  // namespace observatory::server_detail

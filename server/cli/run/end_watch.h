#pragma once

#include <map>
#include <string>
#include <thread>

#include "black_box/box_snapshot.h"

namespace observatory::cli {

/// Notes when the process of each black box in a folder ends, which the box cannot know, and removes the boxes of those
/// that only forked to run another program. Where the system has no watch to give, it does nothing. Threads: one.
class EndWatch {
 public:
  explicit EndWatch(std::string folder);
  EndWatch(const EndWatch&) = delete;
  EndWatch& operator=(const EndWatch&) = delete;
  ~EndWatch();

  /// Starts a thread, so call it after the fork(). It misses nothing since the construction.
  void start();
  /// By the name of the box.
  std::map<std::string, Moment> stop();

 private:
  void watch();

  std::string folder_;
  int events_;
  int watch_;
  std::thread thread_;
  std::map<std::string, Moment> ends_;
};

}  // namespace observatory::cli

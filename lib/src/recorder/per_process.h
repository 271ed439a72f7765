#pragma once

#include <cstdint>

#include "recorder/process_state.h"

namespace observatory::detail {

/// A value that is made on first use, and again in the child of a fork(). The parent's is then never used or freed,
/// since the fork may have met it in the middle of a change. Threads: under one lock.
template <class T>
class PerProcess {
 public:
  T& get() {
    if (current_ == nullptr || current_->forks != process_state.forks) {
      current_ = new Instance{process_state.forks, current_};
    }
    return current_->value;
  }

 private:
  struct Instance {
    std::uint64_t forks;
    Instance* parents;
    T value{};
  };

  Instance* current_ = nullptr;
};

}  // namespace observatory::detail

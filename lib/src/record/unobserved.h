#pragma once

#include <observatory/detail/recording.h>

namespace observatory::detail {

/// While one lives, this thread records nothing. The library holds one wherever it allocates, so a host that
/// records inside its allocator is neither charged for the library's memory nor led back into the library's locks.
class Unobserved {
 public:
  Unobserved() noexcept;
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved() { this_thread = outer_; }

 private:
  ThreadCells* outer_;
};

}  // namespace observatory::detail

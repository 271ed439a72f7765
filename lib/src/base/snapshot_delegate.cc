#include "base/snapshot_delegate.h"

namespace observatory::detail {

SnapshotDelegate*& snapshot_delegate() noexcept {
  static thread_local SnapshotDelegate* delegate = nullptr;
  return delegate;
}

}  // namespace observatory::detail

#pragma once

#include <mutex>
#include <optional>

#include "base/locks.h"
#include "recorder/feature.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "runtime/start_up.h"

namespace observatory::detail {

/// Makes a change that threads must hear of, and that features do if it is of a `setting`.
template <class Change>
void change_setting(std::optional<Setting> setting, Change change) noexcept {
  {
    const SuppressRecording suppress;
    start_up();
    const std::lock_guard lock(locks->settings);
    try_allocating([&] {
      change();
      if (setting) apply_setting(*setting);
    });
  }
  request_from_all_threads(settings_changed);
}

}  // namespace observatory::detail

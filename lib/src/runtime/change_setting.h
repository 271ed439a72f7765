#pragma once

#include <initializer_list>
#include <mutex>

#include "base/locks.h"
#include "recorder/feature.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "runtime/start_up.h"

namespace observatory::detail {

/// Makes a change that threads must hear of, and that features do if it is of some `settings`.
template <class Change>
void change_setting(std::initializer_list<Setting> settings, Change change) noexcept {
  {
    const SuppressRecording suppress;
    start_up();
    const std::lock_guard lock(locks->settings);
    try_allocating([&] {
      change();
      for (const Setting setting : settings) apply_setting(setting);
    });
  }
  request_from_all_threads(settings_changed);
}

}  // namespace observatory::detail

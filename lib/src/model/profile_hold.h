// Lets the server have profiling on for a while, beside whatever the program sets. runtime/ defines the functions.
#pragma once

#include <observatory/detail/config.h>
#include <observatory/settings.h>

namespace observatory::detail {

/// Switches that stay on from hold_profiling() to release_profiling(). The child of a fork() has no holds.
struct ProfileHold {
  Profiling switches{};
  ProfileHold* next = nullptr;
};

/// The switches that this program has the libraries for. Threads: any, as for the next two.
OBS_DETAIL_API Profiling linked_profiling() noexcept;
/// These wait for the settings lock, so for as long as a snapshot may take.
OBS_DETAIL_API void hold_profiling(ProfileHold& hold) noexcept;
OBS_DETAIL_API void release_profiling(ProfileHold& hold) noexcept;

}  // namespace observatory::detail

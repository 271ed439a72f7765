#include "runtime/profile_setting.h"

#include <observatory/settings.h>

#include <atomic>
#include <string>

#include "model/profile_hold.h"
#include "model/profile_words.h"
#include "recorder/process_state.h"
#include "runtime/change_setting.h"

namespace observatory {
namespace detail {
namespace {

// Under the settings lock.
constinit Profiling programs_profiling;
constinit ProfileHold* profile_holds = nullptr;
/// Whether a hold may have left a switch on. It is set before one goes on and cleared after the last has gone off, so
/// it is right whenever a fork() comes.
constinit std::atomic<bool> has_held_switches{false};
constinit std::atomic<bool> has_dropped_holds{false};

template <class Change>
void change_profiling(Change change) noexcept {
  change_setting({}, [&] {
    change();
    if (profile_holds != nullptr) has_held_switches = true;
    Profiling wanted = programs_profiling;
    for (const ProfileHold* hold = profile_holds; hold != nullptr; hold = hold->next)
      add_switches(wanted, hold->switches);
    process_state.wanted_profiling = wanted;
    apply_setting(Setting::profiling);
    has_held_switches = profile_holds != nullptr;
  });
}

Profiling switches_with_libraries() noexcept {
  Profiling linked;
  for (const ProfileSwitch& row : profile_switches) linked.*row.member = true;
  for_each_feature(&Feature::keep_linked, linked);
  return linked;
}

/// `source` goes before the text in a problem.
Profiling switches_in(std::string_view source, std::string_view text) {
  ProfileWords words = parse_profile_words(text);
  if (!words.unknown.empty()) {
    record_problem(ProblemKind::bad_setting, std::string(source).append(text), "Use " + known_profile_words() + '.');
  }
  if (words.all) add_switches(words.named, switches_with_libraries());
  return words.named;
}

}  // namespace

void read_profile_variable() {
  programs_profiling = switches_in("OBSERVATORY_PROFILE=", environment_variable("OBSERVATORY_PROFILE"));
  process_state.wanted_profiling = programs_profiling;
}

void set_profile(std::string_view words) noexcept {
  if (is_reentered("obs_set_profile()")) return;
  change_profiling([&] { programs_profiling = switches_in("The profile ", words); });
}

Profiling linked_profiling() noexcept {
  const SuppressRecording suppress;
  start_up();
  return switches_with_libraries();
}

void hold_profiling(ProfileHold& hold) noexcept {
  change_profiling([&] {
    hold.next = profile_holds;
    profile_holds = &hold;
  });
}

void release_profiling(ProfileHold& hold) noexcept {
  change_profiling([&] {
    ProfileHold** link = &profile_holds;
    while (*link != nullptr && *link != &hold) link = &(*link)->next;
    if (*link != nullptr) *link = hold.next;
  });
}

void drop_profile_holds() noexcept {
  profile_holds = nullptr;
  process_state.wanted_profiling = programs_profiling;
  has_dropped_holds = has_held_switches.load();
}

void apply_dropped_profile_holds() noexcept {
  if (has_dropped_holds && has_dropped_holds.exchange(false)) change_profiling([] {});
}

}  // namespace detail

void set_profiling(const Profiling& profiling) noexcept {
  if (detail::is_reentered("set_profiling()")) return;
  if (profiling.samples_per_second > detail::most_samples_per_second) {
    detail::record_problem(detail::ProblemKind::bad_setting, "Profiling::samples_per_second", "Use up to 10,000.");
  }
  detail::change_profiling([&] { detail::programs_profiling = profiling; });
}

}  // namespace observatory

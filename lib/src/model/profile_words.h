// The switches of Profiling by name, as OBSERVATORY_PROFILE, obs_set_profile() and `?profile=` take them.
#pragma once

#include <observatory/settings.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace observatory::detail {

struct ProfileSwitch {
  std::string_view name;
  bool Profiling::*member;
  /// What a request is told where Feature::keep_linked() clears the switch.
  std::string_view if_unlinked{};
};

inline constexpr std::array profile_switches{
    ProfileSwitch{"cpu", &Profiling::cpu},
    ProfileSwitch{"functions", &Profiling::functions,
                  "Functions are not sampled: the profiler's library is not in this program. Link "
                  "observatory::profiler (pkg-config: observatory-profiler)."},
    ProfileSwitch{"waits", &Profiling::waits,
                  "Waits are not sampled: the profiler's library is not in this program. Link observatory::profiler "
                  "(pkg-config: observatory-profiler)."},
    ProfileSwitch{"heap", &Profiling::heap,
                  "The heap is not sampled: its library is not in this program. Link observatory::heap (pkg-config: "
                  "observatory-heap)."},
};

/// Switches on in `into` what is on in `more`, and leaves the rest.
inline void add_switches(Profiling& into, const Profiling& more) noexcept {
  for (const ProfileSwitch& row : profile_switches) into.*row.member = into.*row.member || more.*row.member;
}

struct ProfileWords {
  Profiling named{};
  bool all = false;            ///< Also whatever is linked.
  std::string_view unknown{};  ///< The first word that means nothing.
};

/// Commas or white space part the words.
inline ProfileWords parse_profile_words(std::string_view text) noexcept {
  ProfileWords words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(", \t\r\n"));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    const auto* row = std::ranges::find(profile_switches, word, &ProfileSwitch::name);
    if (row != profile_switches.end()) {
      words.named.*row->member = true;
    } else if (word == "all") {
      words.all = true;
    } else if (words.unknown.empty()) {
      words.unknown = word;
    }
  }
  return words;
}

/// The words to choose from, for a message.
inline std::string known_profile_words() {
  std::string known;
  for (const ProfileSwitch& row : profile_switches) known.append(row.name).append(", ");
  return known + "or all, with commas between them";
}

}  // namespace observatory::detail

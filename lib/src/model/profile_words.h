// The switches of Profiling by name, as OBSERVATORY_PROFILE, obs_set_profile() and `?profile=` take them.
#pragma once

#include <observatory/settings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace observatory::detail {

struct ProfileSwitch {
  std::string_view name;
  bool Profiling::*member;
  std::string_view subject{};  ///< How a sentence about it starts.
  std::string_view library{};  ///< The one that it needs beside the core.
};

inline constexpr std::array profile_switches{
    ProfileSwitch{"cpu", &Profiling::cpu},
    ProfileSwitch{"functions", &Profiling::functions, "Functions are", "profiler"},
    ProfileSwitch{"waits", &Profiling::waits, "Waits are", "profiler"},
    ProfileSwitch{"heap", &Profiling::heap, "The heap is", "heap"},
};

struct Refusal {
  std::string cause;
  std::string remedy;
};

/// What a program is told that lacks the switch's library.
inline Refusal refusal_without_library(const ProfileSwitch& row) {
  const std::string subject(row.subject);
#ifdef __GLIBC__
  const std::string library(row.library);
  return {subject + " not sampled: the " + library + " library is not in this program",
          "Link observatory::" + library + " (pkg-config: observatory-" + library + ")."};
#else
  // No other C library finds a module's unwind tables without a lock.
  return {subject + " not sampled: that needs glibc", "Build the program for glibc 2.35 or later."};
#endif
}

inline constexpr unsigned usual_samples_per_second = 100;
inline constexpr unsigned most_samples_per_second = 10'000;

inline std::int64_t sample_period_of(const Profiling& profiling) noexcept {
  const unsigned rate = std::min(profiling.samples_per_second, most_samples_per_second);
  return 1'000'000'000 / (rate == 0 ? usual_samples_per_second : rate);
}

/// Switches on in `into` what is on in `more`, and leaves the rest. A rate that `into` has stays.
inline void add_switches(Profiling& into, const Profiling& more) noexcept {
  for (const ProfileSwitch& row : profile_switches) into.*row.member = into.*row.member || more.*row.member;
  if (into.samples_per_second == 0) into.samples_per_second = more.samples_per_second;
}

struct ProfileWords {
  Profiling named{};
  bool all = false;            ///< Also whatever is linked.
  std::string_view unknown{};  ///< The first word that means nothing.
};

/// Zero unless it is `hz=N` with a rate that is allowed.
inline unsigned rate_in(std::string_view word) noexcept {
  constexpr std::string_view label = "hz=";
  unsigned rate = 0;
  const char* end = word.data() + word.size();
  const bool is_rate = word.starts_with(label) && std::from_chars(word.data() + label.size(), end, rate).ptr == end;
  return is_rate && rate <= most_samples_per_second ? rate : 0;
}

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
    } else if (const unsigned rate = rate_in(word)) {
      words.named.samples_per_second = rate;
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
  return known + "all or hz=N up to 10000, with commas between them";
}

}  // namespace observatory::detail

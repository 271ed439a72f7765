#include "runtime/environment.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "recorder/describe.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

void refuse_variable(const char* name, std::string_view remedy) {
  record_problem(ProblemKind::bad_setting, std::string(name).append("=").append(environment_variable(name)), remedy);
}

void read_clock_variable() {
  const std::string_view name = environment_variable("OBSERVATORY_CLOCK");
  if (name == "steady") {
    process_state.clock = Clock::steady;
  } else if (name == "cpu" || name == "sampled") {
    process_state.clock = name == "cpu" ? Clock::cpu : Clock::sampled;
  } else if (!name.empty() && name != "tsc") {
    refuse_variable("OBSERVATORY_CLOCK", "Use tsc, steady, cpu or sampled.");
  }
}

void read_profile_variable() {
  constexpr std::string_view separators = ", \t\r\n";
  Profiling& wanted = process_state.wanted_profiling;
  for (std::string_view rest = environment_variable("OBSERVATORY_PROFILE"); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(separators));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    if (word == "cpu" || word == "functions") {
      (word == "cpu" ? wanted.cpu : wanted.functions) = true;
    } else if (!word.empty()) {
      refuse_variable("OBSERVATORY_PROFILE", "Use cpu, functions, or both with a comma.");
    }
  }
}

void read_label_variable() {
  const std::string_view label = environment_variable("OBSERVATORY_LABEL");
  // Arguments hold secrets, so they get into a dump only where someone asks for them by this word.
  set_process_label(label == "%a" ? command_line() : label);
}

}  // namespace

void read_settings_from_environment() noexcept {
  for (void (*read)() : {read_clock_variable, read_profile_variable, read_label_variable}) try_allocating(read);
}

}  // namespace observatory::detail

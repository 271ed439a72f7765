#include "runtime/environment.h"

#include <string>
#include <string_view>

#include "recorder/describe.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "runtime/profile_setting.h"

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

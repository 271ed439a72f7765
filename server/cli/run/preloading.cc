#include "run/preloading.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "http/address.h"
#include "net/listener.h"
#include "platform/reach.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

void put_first_in_variable(const char* name, const std::string& value) {
  const char* rest = std::getenv(name);
  setenv(name, (rest == nullptr || *rest == '\0' ? value : value + ':' + rest).c_str(), 1);
}

}  // namespace

void preload_library(const Preloading& preloading) {
  if (preloading.library.empty()) {
    throw Failure("This build has no --all. That needs libdw, glibc 2.35 or later, and recording compiled in.");
  }
  const std::string library =
      (std::filesystem::read_symlink("/proc/self/exe").parent_path() / preloading.library).lexically_normal();
  if (access(library.c_str(), R_OK) != 0) throw Failure(library, "--all needs this file. Install it with the command.");
  if (library.find_first_of(" :") != std::string::npos) {
    throw Failure(library, "The loader cannot preload from a path with a space or a colon. Install it elsewhere.");
  }
  put_first_in_variable("LD_PRELOAD", library);
  // AddressSanitizer would refuse to start behind another library.
  put_first_in_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
  const std::string address = preloading.address.value_or("");
  if (address.empty()) return;
  if (!address.starts_with(server_detail::unix_prefix) &&
      !server_detail::parse_address(address).value_or(server_detail::Address{}).port) {
    throw Failure("--serve takes host:port or unix:PATH, not " + server_detail::ascii::quoted(address) + '.');
  }
  setenv("OBSERVATORY_ADDR", address.c_str(), 1);
}

void mark_serving_process() { setenv(server_detail::serving_process_variable, std::to_string(getpid()).c_str(), 1); }

void note_reach_of(const std::string& command, const std::string& folder) {
  const server_detail::PathText program = server_detail::find_program(command.c_str(), true);
  server_detail::note_out_of_reach(folder, program, server_detail::why_out_of_reach(program.c_str()));
}

void tell_of_unreached(const std::string& folder) {
  constexpr std::size_t most_named = 10;
  std::set<std::string> notes;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (!entry.path().filename().string().starts_with(server_detail::unreached_note_start)) continue;
    notes.insert(std::filesystem::read_symlink(entry, unreadable));
  }
  for (std::size_t named = 0; named < most_named && !notes.empty(); ++named)
    say(notes.extract(notes.begin()).value() + '.');
  if (!notes.empty()) say("so are " + counted(notes.size(), "more program", "more programs") + '.');
}

}  // namespace observatory::cli

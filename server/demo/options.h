#pragma once

#include <observatory/server.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace demo {

struct Options {
  std::filesystem::path folder = "/usr/include";
  observatory::ServerOptions server{};
  int threads = 2;
  int passes = 0;  ///< Zero: at a polite pace, until a signal.
  bool help = false;
};

extern const char* const usage;

/// Throws std::invalid_argument, whose text names the argument at fault.
Options parse_options(const std::vector<std::string_view>& arguments);

}  // namespace demo

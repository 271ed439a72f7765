// What a SOURCE on the command line names.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "black_box/box_snapshot.h"

namespace observatory::cli {

struct Source {
  enum class Kind { file, folder, program, fleet };

  Kind kind = Kind::file;
  std::string name{};                   ///< As typed. Of a file or folder, its path; "-" is standard input.
  std::string origin{};                 ///< `http://host:port`, `https://host:port` or `unix:PATH`.
  std::string prefix{};                 ///< The path that the routes are under, without a last `/`.
  std::string selector{};               ///< A fleet's label matchers, with their braces.
  std::chrono::milliseconds offset{0};  ///< How much earlier a fleet's span ends.
};

/// Throws a Failure for a malformed URL.
Source parse_source(const std::string& text);

using Header = std::pair<std::string, std::string>;

/// Reads `Name: value`. Throws a Failure.
Header parse_header(const std::string& text);

/// How sources are read.
struct ReadOptions {
  std::chrono::milliseconds timeout{5'000};
  std::chrono::milliseconds window{0};        ///< Of a running program: what happens from now on for so long.
  std::chrono::milliseconds last{3'600'000};  ///< A fleet's span.
  std::string until{};                        ///< Its end, as Prometheus reads times. Empty for now.
  bool each_instance = false;                 ///< A fleet gives a snapshot of each instance, and not their sum.
  bool trace = false;
  bool profile = false;           ///< A running program has profiling on for the window.
  bool needs_split = false;       ///< It is a Failure if blocked and preempted time were not measured throughout.
  bool needs_success = false;     ///< And if a dump says that its command failed.
  bool mixed_clocks = false;      ///< Different clocks get a warning, and not a Failure.
  bool skip_bad = false;          ///< So does a dump that cannot be read.
  bool quiet = false;             ///< No progress is shown.
  std::string output{};           ///< The file being written, which is no part of a folder that holds it.
  std::vector<Header> headers{};  ///< For every server.
  /// When the processes of black boxes ended, by the names of the files.
  std::map<std::string, Moment> ends{};
};

}  // namespace observatory::cli

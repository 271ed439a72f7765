// What the command says besides its reports, all on stderr.
#pragma once

#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace observatory::cli {

/// A wrong call or input, worded for the user. One that reaches main() ends the command with `failure_status`.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Failure(std::string_view culprit, std::string_view cause)
      : std::runtime_error(std::string(culprit).append(": ").append(cause)) {}
};

inline constexpr int regression_status = 1;
inline constexpr int failure_status = 2;

/// One line, in which any bytes are only text. Threads: any.
void say(std::string line);

/// A line of another program's output, likewise.
void quote(std::string line);

/// An errno's description, as a sentence.
std::string error_text(int error);

/// "1 run", "2 runs".
std::string counted(std::size_t count, std::string_view one, std::string_view many = {});

/// A line that counts steps, if stderr is a terminal. It is erased at the end. Threads: one.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// "`step` 3 of 10" for `done` of 2.
  void show(std::string_view step, std::size_t done, std::size_t all);

 private:
  std::chrono::steady_clock::time_point next_{};
};

}  // namespace observatory::cli

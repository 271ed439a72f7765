#pragma once

#include <string>
#include <string_view>

namespace observatory::cli {

/// Where a verb's result goes: a file, which is replaced in one step and gzipped if its name says so, or a descriptor.
class Destination {
 public:
  /// An empty `path` is `descriptor`, and "-" standard output. Throws a Failure now, before any long work, if the file
  /// could not be written.
  Destination(std::string path, int descriptor);

  /// The format that the file's extension names, before any `.gz` and in either case. Empty if it has none.
  [[nodiscard]] std::string implied_format() const;
  [[nodiscard]] bool is_descriptor() const noexcept { return path_.empty(); }
  [[nodiscard]] bool is_terminal() const noexcept;

  /// Throws a Failure.
  void write(std::string_view text) const;
  /// For when there is nothing to write: an older file must not pass for the result. Says whether there was one.
  bool remove_older() const;

 private:
  std::string path_;  ///< Empty for the descriptor.
  int descriptor_;
};

}  // namespace observatory::cli

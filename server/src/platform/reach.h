// Which programs the library that `observatory run --all` preloads cannot reach. Nothing here allocates or takes a
// lock, since it runs just before exec(). Threads: any.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <span>
#include <string_view>
#include <tuple>

namespace observatory::server_detail {

/// Has the id of the process that is to serve the page.
inline constexpr const char* serving_process_variable = "OBSERVATORY_SERVING_PROCESS";
/// How the names of the notes in the folder of `run` start. Each is a symbolic link, whose target is a sentence.
inline constexpr std::string_view unreached_note_start = ".unreached-";

/// Short enough for a small stack. What does not fit is cut off.
class PathText {
 public:
  PathText& operator+=(std::string_view more) noexcept {
    size_ += more.copy(&bytes_[size_], bytes_.size() - 1 - size_);
    return *this;
  }

  [[nodiscard]] const char* c_str() const noexcept { return bytes_.data(); }
  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, 512> bytes_{};
  std::size_t size_ = 0;
};

/// The file that exec() would run. Empty if there is none.
inline PathText find_program(const char* name, bool searches_path) noexcept {
  if (name == nullptr) return {};
  const char* variable = std::getenv("PATH");
  std::string_view folders = variable == nullptr ? "/bin:/usr/bin" : variable;
  if (!searches_path || std::string_view(name).find('/') != std::string_view::npos) folders = "";
  for (;; folders.remove_prefix(folders.find(':') + 1)) {
    const std::string_view folder = folders.substr(0, folders.find(':'));
    PathText path;
    ((path += folder) += folder.empty() ? "" : "/") += name;
    if (access(path.c_str(), X_OK) == 0) return path;
    if (folder.size() == folders.size()) return {};
  }
}

/// A script is not.
inline bool is_static_program(int file) noexcept {
  Elf64_Ehdr header{};
  if (pread(file, &header, sizeof header, 0) != sizeof header || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      !std::ranges::equal(std::string_view(ELFMAG), std::span(header.e_ident).first(SELFMAG))) {
    return false;
  }
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    const auto place = static_cast<off_t>(header.e_phoff + i * sizeof segment);
    if (pread(file, &segment, sizeof segment, place) != sizeof segment || segment.p_type == PT_INTERP) return false;
  }
  return true;
}

/// Empty if it is within reach.
inline std::string_view why_out_of_reach(const char* program) noexcept {
  struct stat status {};
  if (stat(program, &status) != 0 || !S_ISREG(status.st_mode)) return "";
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) return "it is set-uid";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) return "it is set-gid";
  const int file = open(program, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  const bool is_static = is_static_program(file);
  close(file);
  return is_static ? "it is linked statically" : "";
}

/// Leaves one note for each program, however often it runs. None if `cause` is empty.
inline void note_out_of_reach(std::string_view folder, PathText program, std::string_view cause) noexcept {
  if (cause.empty() || folder.empty()) return;
  std::array<char, 20> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), std::hash<std::string_view>()(program.view())).ptr;
  PathText note;
  (((note += folder) += "/") += unreached_note_start) += {digits.data(), end};
  std::ignore = symlink(((program += " is out of reach of --all: ") += cause).c_str(), note.c_str());
}

}  // namespace observatory::server_detail

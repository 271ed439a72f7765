// The file of a black box, version 1. It is an image of the memory that its process records into, so its pointers are
// that process's addresses. Words are 64 bits, little-endian. It is a stored format: a later release may add kinds of
// note, fields at the end of a note and names in a layout. Any other change needs a new version.
//
// The header leads to a list of notes, which say what the cells mean and lead to them. Where a field lies in one of the
// recorder's structs is not part of the format: notes of the kind `layout` state it.
#pragma once

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace observatory::detail::box {

inline constexpr std::string_view magic = "Observatory box\n";
inline constexpr std::uint64_t version = 1;
inline constexpr std::string_view extension = ".blackbox";
/// Of a file. Most of it is a hole.
inline constexpr std::size_t file_bytes = std::size_t{64} << 20;

using Word = std::atomic<std::uint64_t>;

enum State : std::uint64_t {
  blank = 0,  ///< A child of fork() that has recorded nothing, as one that goes on to exec().
  recording = 1,
  exited = 2,
};

/// Its process holds a lock on the file (flock) for as long as it lives.
struct Header {
  std::array<char, magic.size()> first_bytes;
  Word version;
  Word file_bytes;
  Word address;     ///< Of this header, in its process.
  Word used_bytes;  ///< Notes and cells end here. The trace's rings are further on.
  Word state;
  Word failure;          ///< An errno, once a record has had no room in the file.
  Word found_dead_ns;    ///< The Unix time at which a later process first saw that this one had ended.
  Word started_unix_ns;  ///< The process's start, and the same moment in its wall time.
  Word started_ns;
  Word newest_note;
  Word retirements;    ///< How many exited threads have been added to the notes of their totals.
  Word wall_clock;     ///< Four times an offset in ns, plus its source: 0 steady, 1 the CPU's counter, 2 none.
  Word counter_scale;  ///< As for ticks_to_ns().
  Word active_ns;      ///< A wall time at which the process still ran.
};

/// A field is a word, or a text: its size in a word, then its bytes and padding up to a word. A real number is the bits
/// of a double. An empty note stands for nothing.
enum class NoteKind : std::uint64_t {
  layout = 1,    ///< Any number of: name, number.
  process = 2,   ///< Id, name, host, label, clock, whether it is profiled.
  path = 3,      ///< Id, parent's id, name, budget in ns, and perhaps whether it is idle. Note::word is its self time
                 ///< under the sampled clock.
  metric = 4,    ///< Number, name, type, unit, help, a text that holds the bounds.
  series = 5,    ///< Key, place in the order of first use, metric's number, gauge's address, then labels: name, value.
  thread = 6,    ///< Serial number, id, name, address of its state.
  trace = 7,     ///< For each ring: shortest call in ns, address of its slots, their number, and the addresses of how
                 ///< many of them may be read and of the wall time up to which it has lost calls.
  baseline = 8,  ///< A dump at the last reset(), with each path at the top level and named by its id.
  /// What exited threads recorded of a path: id, reals for self ns, calls, sum of durations, calls over budget, and
  /// bytes allocated and freed, longest ns, first bin, a text that holds the bins' counts, then counters: slot, amount.
  retired_path = 9,
  /// And of a series: key, whole value, fractions, a text that holds a histogram's sum and counts.
  retired_series = 10,
};

/// One edition of a note's fields.
struct Edition {
  Word number;      ///< Zero while it is being written.
  Word retirement;  ///< It counts once Header::retirements has reached this.
  Word address;
  Word bytes;
};

/// Its fields are those of the edition with the higher number, of those that count. The other is rewritten in place. So
/// a note changes in one store, and all that a thread's exit changes does so in one store to the header.
struct Note {
  Word older;
  Word kind;
  Word word;
  std::array<Edition, 2> editions;
};

/// Why a process has no black box, or only a part of one. It allocates nothing.
constexpr std::string_view failure_text(int error) noexcept {
  if (error == ENOSPC || error == EDQUOT) return "its disk is full";
  if (error == EOVERFLOW) return "its records have outgrown the file's 64 MiB";
  if (error == EACCES || error == EPERM || error == EROFS) return "the folder cannot be written";
  if (error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG) return "there is no such folder";
  if (error == EFBIG) return "the limit on the size of files (ulimit -f) is under 64 MiB";
  if (error == ENOMEM) return "memory has run out";
  if (error == EMFILE || error == ENFILE) return "too many files are open";
  return "the file system cannot map or lock a file";
}

}  // namespace observatory::detail::box

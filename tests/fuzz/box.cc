#include <observatory/report.h>

#include <zlib.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "black_box/box_snapshot.h"
#include "black_box/image.h"
#include "targets.h"

namespace fuzz {
namespace {

struct Sample {
  Sample() {
    gzFile file = gzopen("tests/cli/samples/version-1.blackbox.gz", "rb");
    require(gzread(file, words.data(), words.size() * 8) == std::ssize(words) * 8,
            "it runs at the top of the checkout");
    gzclose(file);
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      if (words[i] != 0 || words[i + 1] != 0) used.push_back(i);
    }
  }

  std::vector<std::uint64_t> words = std::vector<std::uint64_t>(observatory::detail::box::file_bytes / 8);
  std::vector<std::size_t> used;  ///< The places of the words that may mean something.
};

void check_box(const std::vector<std::uint64_t>& words, bool is_running) {
  using observatory::Format;
  try {
    const auto read = observatory::cli::read_black_box({reinterpret_cast<const char*>(words.data()), words.size() * 8},
                                                       {.is_running = is_running});
    if (!read) return;
    observatory::Zone zone;
    const observatory::DumpResult again = observatory::read_dump(report(*read, zone, Format::json));
    require(static_cast<bool>(again), again.error.c_str());
    require(!report(observatory::merge({*read, *read}), zone).empty(), "what was read can be reported");
    require(!report(*read, zone, Format::trace).empty(), "and so can its trace");
  } catch (const observatory::cli::BadBox& bad) {
    require_printable(bad.what());
  }
}

}  // namespace

/// The input is a list of changes to the stored sample, each of a place, a kind and an operand.
void box(std::string_view input) {
  static Sample sample;
  struct Change {
    std::uint16_t place;
    std::uint16_t kind;
    std::uint32_t operand;
  };
  const bool is_running = input.size() % sizeof(Change) == 1;
  std::vector<std::pair<std::uint64_t*, std::uint64_t>> saved;
  for (Change change{}; input.size() >= sizeof change; input.remove_prefix(sizeof change)) {
    std::memcpy(&change, input.data(), sizeof change);
    std::uint64_t& word = sample.words[sample.used[change.place % sample.used.size()]];
    saved.emplace_back(&word, word);
    const std::uint64_t shifted = std::uint64_t{change.operand} << (change.kind / 4 % 64);
    const std::uint64_t other = sample.words[sample.used[change.operand % sample.used.size()]];
    word = std::array{shifted, word ^ shifted, word - shifted, other}[change.kind % 4];
  }
  check_box(sample.words, is_running);
  for (; !saved.empty(); saved.pop_back()) *saved.back().first = saved.back().second;
}

}  // namespace fuzz

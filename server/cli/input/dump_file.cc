#include "input/dump_file.h"

#include <observatory/report.h>

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>

#include "black_box/image.h"
#include "input/box_file.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

/// What a file that is often taken for a dump is, by its start.
std::optional<std::string> other_format(std::string_view text) {
  const std::string_view start = text.substr(0, 4096);
  const auto has = [&](std::string_view part) { return start.find(part) != std::string_view::npos; };
  if (has(R"("format")") && has(R"("observatory")")) return std::nullopt;
  if (has(R"("traceEvents")") || (has(R"("ph")") && has(R"("pid")"))) {
    return "This is a Chrome trace, not a dump. Open it in Perfetto (ui.perfetto.dev) or speedscope.";
  }
  if (has(R"("context")") && (has(R"("benchmarks")") || has(R"("num_cpus")"))) {
    return "This is Google Benchmark's output, not a dump. Its tools/compare.py compares two of them.";
  }
  if (has(R"("before_runs")")) return "This is a comparison that observatory diff wrote, not a dump.";
  // A protocol buffer has no magic number, but the first string in a profile's table is empty, and one is its unit.
  const auto has_string = [&](std::string_view word) {
    return text.find(std::string{'\x32', static_cast<char>(word.size())}.append(word)) != std::string_view::npos;
  };
  if (has_string("") && std::ranges::any_of(std::array{"nanoseconds", "microseconds", "count", "bytes"}, has_string)) {
    return "This is a pprof profile, not a dump. Open it with go tool pprof.";
  }
  return std::nullopt;
}

/// zlib passes through what is not gzipped.
std::string read_unpacked(const std::string& path, std::string_view source) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw Failure(source, error_text(errno));
  std::string bytes;
  std::array<char, 65536> block;
  for (int size = 0; (size = gzread(file.get(), block.data(), block.size())) > 0;) {
    if (bytes.size() + static_cast<std::size_t>(size) > max_input_bytes) {
      throw Failure(source, other_format(bytes).value_or(
                                "It is over the limit of 100 MB. Save less, with a filter or a shorter trace."));
    }
    bytes.append(block.data(), static_cast<std::size_t>(size));
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO) throw Failure(source, error_text(errno));
  if (error != Z_OK)
    throw Failure(source, error == Z_BUF_ERROR ? "Its gzip data is truncated." : "Its gzip data is damaged.");
  return bytes;
}

std::string from_utf16(std::string bytes, std::string_view source) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw Failure(source, "It is in UTF-16, which iconv lacks here.");
  const std::unique_ptr<void, int (*)(iconv_t)> closer(converter, iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  // A file that is cut inside a character is reported as cut by the parser.
  if (iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
    throw Failure(source, "It starts as UTF-16, but is not valid UTF-16.");
  }
  text.resize(text.size() - out_left);
  return text;
}

/// One that has been packed, renamed or piped in.
Snapshot parse_copied_box(std::string_view source, std::string_view bytes) {
  try {
    if (std::optional<Snapshot> snapshot = read_black_box(bytes)) return std::move(*snapshot);
  } catch (const BadBox& bad) {
    throw Failure(source, bad.what());
  }
  throw Failure(source, "The black box is of a child of fork() that recorded nothing.");
}

}  // namespace

Snapshot parse_dump(std::string_view source, std::string_view text) {
  DumpResult read = read_dump(text);
  if (!read) throw Failure(source, other_format(text).value_or(read.error));
  if (read.snapshot.clock.empty()) throw Failure(source, "The dump names no clock. Its program was out of memory.");
  return std::move(read.snapshot);
}

Snapshot read_dump_file(const std::string& path) {
  const std::string source = path == "-" ? "standard input" : path;
  std::string text = read_unpacked(path, source);
  if (text.starts_with(box::magic)) return parse_copied_box(source, text);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(std::move(text), source);
  return parse_dump(source, text);
}

void drop_dumps_beside_boxes(std::vector<std::string>& paths) {
  std::set<std::string> beside;
  for (const std::string& path : paths) {
    if (is_box_name(path)) beside.insert(dump_beside_box(path));
  }
  std::erase_if(paths, [&](const std::string& path) { return beside.contains(path); });
}

std::vector<std::string> list_dumps(const std::string& folder) {
  std::vector<std::string> names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      std::string name = entry.path().filename();
      const bool is_dump = !name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz") ||
                                                      is_box_name(name) || name.ends_with(".blackbox.gz"));
      // A pipe of that name would hang the command.
      if (is_dump && !entry.is_directory() && !entry.is_other()) names.push_back(std::move(name));
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw Failure(folder, error_text(error.code().value()));
  }
  std::ranges::sort(names);
  drop_dumps_beside_boxes(names);
  return names;
}

}  // namespace observatory::cli

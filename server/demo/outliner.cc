#include "outliner.h"

#include <observatory/observatory.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "parser.h"

namespace demo {
namespace {

namespace fs = std::filesystem;
using observatory::Unit;

const observatory::Family<observatory::Counter> files_seen{"files", "Files seen, by what became of them", {"result"}};
const observatory::Counter source_bytes{"source_bytes", {"Source text outlined", Unit::bytes}};
const observatory::Histogram file_bytes{
    "file_bytes", {"Sizes of the files outlined", Unit::bytes}, {1e3, 1e4, 1e5, 1e6}};
const observatory::Gauge largest_file{"largest_file_bytes", {"The largest file so far", Unit::bytes}};
const observatory::Gauge indexed_names{"indexed_names", "Distinct names of classes and functions"};

bool is_source(const fs::path& file) {
  // The C++ library's headers have no extension.
  static const std::set<fs::path> extensions{"", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".tcc"};
  return extensions.contains(file.extension());
}

std::optional<std::string_view> read_source(const fs::path& file, observatory::Zone& zone) {
  OBS_PHASE("read");
  constexpr std::uintmax_t largest_bytes = 64U << 20U;
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error || size > largest_bytes) return std::nullopt;
  auto* text = static_cast<char*>(zone.allocate(size, 1));
  if (text == nullptr || !std::ifstream(file).read(text, static_cast<std::streamsize>(size))) return std::nullopt;
  return std::string_view(text, size);
}

}  // namespace

std::vector<fs::path> find_sources(const fs::path& folder) {
  OBS_PHASE("scan");
  std::vector<fs::path> sources;
  for (const auto& entry : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (std::error_code unknown; entry.is_directory(unknown)) continue;
    if (is_source(entry.path())) {
      sources.push_back(entry.path());
    } else {
      files_seen.with({"not_source"}).add();
    }
  }
  std::sort(sources.begin(), sources.end());
  return sources;
}

std::size_t Outliner::outline(const fs::path& file, observatory::Zone& zone) {
  // A phase that also keeps its slowest runs, each with its file name and its own tree.
  const observatory::Capture run("file", file.native());
  const std::optional<std::string_view> source = read_source(file, zone);
  if (!source || source->find('\0') != std::string_view::npos) {
    files_seen.with({source ? "binary" : "unreadable"}).add();
    return 0;
  }
  index(parse(lex(*source, zone), zone));
  files_seen.with({"outlined"}).add();
  source_bytes.add(source->size());
  file_bytes.observe(static_cast<double>(source->size()));
  largest_file.raise_to(static_cast<double>(source->size()));
  return source->size();
}

void Outliner::index(const Tokens& names) {
  OBS_PHASE("index");
  const std::lock_guard lock(mutex_);
  for (const std::string_view name : names) {
    if (is_word_byte(name.front()) && !names_.contains(name)) names_.emplace(name);
  }
  indexed_names.set(static_cast<double>(names_.size()));
}

}  // namespace demo

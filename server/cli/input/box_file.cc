#include "input/box_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "black_box/image.h"
#include "input/dump_file.h"
#include "model/cpu_split.h"

namespace observatory::cli {
namespace {

class MappedBox {
 public:
  explicit MappedBox(const std::string& path) noexcept {
    const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file {};
    if (descriptor < 0 || fstat(descriptor, &file) != 0) error_ = errno;
    is_in_use_ = error_ == 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (const auto size = static_cast<std::size_t>(file.st_size); size != 0) {
      void* first = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
      if (first == MAP_FAILED) {
        error_ = errno;
      } else {
        // Most of the file is a hole, which reading ahead would fill memory with.
        madvise(first, size, MADV_RANDOM);
        bytes_ = {static_cast<char*>(first), size};
      }
    }
    if (descriptor >= 0) close(descriptor);
  }
  MappedBox(const MappedBox&) = delete;
  MappedBox& operator=(const MappedBox&) = delete;
  ~MappedBox() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }

  [[nodiscard]] int error() const noexcept { return error_; }
  [[nodiscard]] bool is_in_use() const noexcept { return is_in_use_; }
  [[nodiscard]] std::string_view bytes() const noexcept { return {bytes_.data(), bytes_.size()}; }

 private:
  std::span<char> bytes_;
  int error_ = 0;
  bool is_in_use_ = false;
};

/// Gives each phase the figures that only its process could work out.
void add_saved_figures(std::vector<PhaseStats>& phases, std::vector<PhaseStats>& saved) {
  std::map<std::string, PhaseStats*> by_name;
  for (PhaseStats& phase : saved) by_name[phase.name] = &phase;
  for (PhaseStats& phase : phases) {
    const auto found = by_name.extract(phase.name);
    if (found.empty()) continue;
    PhaseStats& older = *found.mapped();
    add_saved_figures(phase.children, older.children);
    older.children = std::move(phase.children);
    older.counters = std::move(phase.counters);
    older.duration = std::move(phase.duration);
    for (const detail::Measure* row :
         {&detail::measure::calls, &detail::measure::open, &detail::measure::total_ns, &detail::measure::self_ns,
          &detail::measure::budget_ns, &detail::measure::over_budget_calls, &detail::measure::allocated_bytes,
          &detail::measure::freed_bytes}) {
      if (row->field.get(phase)) row->field.set(older, row->value(phase));
    }
    detail::fit_split_into_self(older);
    phase = std::move(older);
  }
}

/// A periodic dump is older than the black box, but has what that lacks.
Snapshot with_saved_figures(Snapshot box, Snapshot saved) {
  if (saved.resets != box.resets) return box;
  add_saved_figures(box.phases, saved.phases);
  saved.process = std::move(box.process);
  saved.taken_unix_ms = box.taken_unix_ms;
  saved.elapsed_ns = std::max(saved.elapsed_ns, box.elapsed_ns);
  saved.outside_ns = std::max(saved.outside_ns, box.outside_ns);
  saved.phases = std::move(box.phases);
  saved.threads = std::move(box.threads);
  saved.abrupt_ends = std::move(box.abrupt_ends);
  saved.since_start = std::move(box.since_start);
  // Callbacks are in the dump alone.
  for (Metric& metric : saved.metrics) {
    if (box.find_metric(metric.name) == nullptr) box.metrics.push_back(std::move(metric));
  }
  saved.metrics = std::move(box.metrics);
  saved.trace = std::move(box.trace);
  for (Problem& problem : box.problems) {
    if (problem.kind != unprofiled_box_kind) saved.problems.push_back(std::move(problem));
  }
  return saved;
}

}  // namespace

bool is_box_name(std::string_view path) noexcept { return path.ends_with(box::extension); }

std::string dump_beside_box(std::string_view path) {
  return std::string(path.substr(0, path.size() - box::extension.size())) + ".json";
}

bool is_box_in_use(const std::string& path) { return MappedBox(path).is_in_use(); }

bool remove_box_if_blank(const std::string& path) {
  const MappedBox file(path);
  try {
    return file.error() == ENOENT ||
           (!file.is_in_use() && BoxImage(file.bytes()).header().state == box::blank && unlink(path.c_str()) == 0);
  } catch (const BadBox&) {
    return false;
  }
}

std::optional<Snapshot> read_box_file(const std::string& path, bool trace, const std::optional<Moment>& alive_at) {
  const Moment now = Moment::now();
  // The box comes first: at a clean exit, the dump is there before the box goes.
  const MappedBox file(path);
  const std::string dump_path = dump_beside_box(path);
  std::optional<Snapshot> saved;
  if (access(dump_path.c_str(), F_OK) == 0) saved = read_dump_file(dump_path);
  if (saved && (saved->process.ended == Ended::exit || file.error() == ENOENT)) return saved;
  if (file.error() != 0) throw Failure(path, error_text(file.error()));
  try {
    std::optional<Snapshot> snapshot =
        read_black_box(file.bytes(), {file.is_in_use(), file.is_in_use() ? now : alive_at, trace});
    return snapshot && saved ? with_saved_figures(std::move(*snapshot), std::move(*saved)) : std::move(snapshot);
  } catch (const OverfullBox& bad) {
    throw OverfullBoxFailure(path, bad.what());
  } catch (const BadBox& bad) {
    throw Failure(path, bad.what());
  }
}

}  // namespace observatory::cli

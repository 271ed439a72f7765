// Writes what the library makes of seeded random programs, for vectors.test.mjs to hold the page's model to.
//
//   web_vectors SEED GRAIN_NS
//
// Every duration is a multiple of the grain. The output is a list of parts, each a name and a text, all ended by NUL.
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <array>
#include <iostream>
#include <map>
#include <random>
#include <set>
#include <vector>

namespace {

namespace obs = observatory;

class RandomProgram {
 public:
  RandomProgram(std::uint64_t seed, std::uint64_t grain_ns) : random_(seed), grain_ns_(grain_ns) {}

  void run(int calls) {
    for (int i = 0; i < calls; ++i) call(1);
  }

  /// Takes `count` snapshots at random moments, most of them inside calls.
  std::vector<obs::Snapshot> run_watched(std::size_t count) {
    snapshots_left_ = count;
    while (snapshots_left_ != 0) call(1);
    return std::move(snapshots_);
  }

  /// Ten calls whose longest is not the middle of its bucket.
  void ten_calls() {
    for (std::uint64_t i = 0; i < 10; ++i) {
      const obs::Capture run("ten", std::to_string(i));
      open_.insert("ten");
      spend(i == 9 ? 1150 : 100 + i);
      open_.erase("ten");
    }
  }

  /// For how long each name was anywhere on the stack, as lines of the name and nanoseconds.
  [[nodiscard]] std::string totals() const {
    std::string lines;
    for (const auto& [name, ns] : totals_ns_) lines += name + ' ' + std::to_string(ns) + '\n';
    return lines;
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  void spend(std::uint64_t grains) {
    clock_.advance(std::chrono::nanoseconds(grains * grain_ns_));
    for (const std::string& name : open_) totals_ns_[name] += grains * grain_ns_;
  }

  void call(int depth) {
    static const std::array<std::string, 6> names = {"expr", "term", "emit", "lex", "_glue", "_lock"};
    const std::string& name = names.at(below(names.size()));
    const obs::Phase phase(name);
    const bool outermost = open_.insert(name).second;
    const std::uint64_t bytes = below(4) == 0 ? 1 + below(5000) : 0;
    if (bytes != 0) obs::record_allocation(bytes);
    if (below(4) == 0) OBS_PHASE_COUNT("tokens", 1 + below(9));
    spend(below(std::uint64_t{2} << below(14)));
    if (snapshots_left_ != 0 && below(4) == 0) {
      --snapshots_left_;
      snapshots_.push_back(obs::snapshot());
    }
    for (std::uint64_t callees = depth < 4 ? below(3) : 0; callees != 0; --callees) call(depth + 1);
    if (bytes != 0) obs::record_free(bytes);
    sizes_.observe(static_cast<double>(below(200)));
    if (outermost) open_.erase(name);
  }

  obs::testing::ManualClock clock_;
  obs::Histogram sizes_{"sizes", "", {10, 100}};
  std::mt19937_64 random_;
  std::uint64_t grain_ns_;
  std::size_t snapshots_left_ = 0;
  std::vector<obs::Snapshot> snapshots_;
  std::set<std::string> open_;
  std::map<std::string, std::uint64_t> totals_ns_;
};

void write_part(std::string_view name, std::string_view text) { std::cout << name << '\0' << text << '\0'; }

void write_reports(const std::string& name, const obs::Snapshot& snapshot) {
  obs::Zone zone;
  write_part(name + ".json", obs::report(snapshot, zone, obs::Format::json));
  write_part(name + ".flat", obs::report(snapshot, zone, obs::Format::flat));
  write_part(name + ".tree", obs::report(snapshot, zone, obs::Format::tree));
}

/// Each moment, and the window between any two.
void write_windows(const std::vector<obs::Snapshot>& moments) {
  obs::Zone zone;
  for (std::size_t to = 0; to < moments.size(); ++to) {
    write_part("at " + std::to_string(to), obs::report(moments[to], zone, obs::Format::json));
    for (std::size_t from = 0; from < to; ++from) {
      write_part(std::to_string(from) + " to " + std::to_string(to),
                 obs::report(moments[to] - moments[from], zone, obs::Format::json));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: web_vectors SEED GRAIN_NS\n";
    return 2;
  }
  RandomProgram program(std::stoull(argv[1]), std::stoull(argv[2]));
  obs::set_budget("emit", std::chrono::nanoseconds(100 * std::stoll(argv[2])));
  obs::set_label("vectors");
  write_windows(program.run_watched(8));
  program.run(300);
  const obs::Snapshot earlier = obs::snapshot();
  program.run(100);
  program.ten_calls();
  const obs::Snapshot later = obs::snapshot({.trace = true});
  write_reports("earlier", earlier);
  write_reports("later", later);
  write_reports("window", later - earlier);
  write_reports("merged", obs::merge({later, later}));
  write_part("totals", program.totals());
}

// A busy program is killed at random moments, and its black box is set beside its own counts.
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>

#include "busy_lanes.h"
#include "input/box_file.h"
#include "input/dump_file.h"

namespace observatory::cli {
namespace {

class KilledProgram : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    ASSERT_EQ(ftruncate(counts_, sizeof *turns_), 0);
    turns_ =
        static_cast<busy_lanes::Turns*>(mmap(nullptr, sizeof *turns_, PROT_READ | PROT_WRITE, MAP_SHARED, counts_, 0));
    setenv("OBSERVATORY_BLACK_BOX", folder_.c_str(), 1);
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  pid_t start(unsigned lifetime_us) {
    for (auto& turns : *turns_) turns = 0;
    std::array<std::string, 4> words{BOX_HOST, "busy", std::to_string(counts_), std::to_string(lifetime_us)};
    const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
    pid_t child = 0;
    EXPECT_EQ(posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ), 0);
    return child;
  }

  /// Nothing if it has no file yet.
  [[nodiscard]] std::optional<Snapshot> read_box() const {
    const std::vector<std::string> names = list_dumps(folder_);
    return names.empty() ? std::nullopt : read_box_file(folder_ + '/' + names.front(), true);
  }

  /// Calls, the counter in the phase, and the counter with labels.
  static std::array<std::uint64_t, 3> counts_of(const Snapshot& box, std::size_t lane) {
    std::array<std::uint64_t, 3> counts{};
    if (const PhaseStats* phase = box.find_phase({busy_lanes::name(lane)})) {
      counts = {phase->calls, phase->counters.empty() ? 0 : static_cast<std::uint64_t>(phase->counters[0].value)};
    }
    if (const Metric* metric = box.find_metric("turns")) {
      for (const Series& series : metric->series) {
        if (series.labels[0].value == std::to_string(lane)) counts[2] += series.count;
      }
    }
    return counts;
  }

  void expect_agrees(const Snapshot& box) const {
    for (std::size_t lane = 0; lane < turns_->size(); ++lane) {
      const std::uint64_t own = (*turns_)[lane];
      for (const std::uint64_t count : counts_of(box, lane)) EXPECT_TRUE(count == own || count == own + 1) << count;
      const PhaseStats* phase = box.find_phase({busy_lanes::name(lane)});
      if (phase != nullptr) {
        EXPECT_LE(phase->total_ns, box.elapsed_ns);
      }
      for (const ThreadStats& thread : box.abrupt_ends.at(0).threads) {
        const OpenPhase& outer = thread.stack.at(0);
        if (outer.name == busy_lanes::name(lane) && !outer.detail.empty()) {
          EXPECT_EQ(outer.detail, busy_lanes::detail(own));
        }
      }
    }
  }

  std::string folder_ = testing::TempDir() + "killed-XXXXXX";
  int counts_ = memfd_create("turns", 0);
  busy_lanes::Turns* turns_ = nullptr;
};

TEST_F(KilledProgram, LeavesABoxWithinOneRecordAThreadAtAThousandMoments) {
  std::mt19937 random(1);
  int inside_a_phase = 0;
  for (int round = 0; round < 1000 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const pid_t child = start(random() % 2000);
    ASSERT_GT(child, 0);
    // Some are killed while they start.
    const bool is_early = round % 10 == 0;
    if (is_early) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
      kill(child, SIGKILL);
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, SIGKILL);
    const std::optional<Snapshot> box = read_box();
    ASSERT_TRUE(box || (is_early && (*turns_)[0] == 0));
    if (box) expect_agrees(*box);
    inside_a_phase += box && !box->abrupt_ends.at(0).threads.empty() ? 1 : 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_)) std::filesystem::remove(file);
  }
  EXPECT_GT(inside_a_phase, 100);
}

TEST_F(KilledProgram, IsReadWhileItRunsWithCountsBetweenItsOwnBeforeAndAfter) {
  const pid_t child = start(500'000);
  ASSERT_GT(child, 0);
  while (waitpid(child, nullptr, WNOHANG) == 0) {
    const std::array<std::uint64_t, 3> before{(*turns_)[0], (*turns_)[1], (*turns_)[2]};
    std::optional<Snapshot> box;
    EXPECT_NO_THROW(box = read_box());
    for (std::size_t lane = 0; box && lane < before.size(); ++lane) {
      for (const std::uint64_t count : counts_of(*box, lane)) {
        EXPECT_GE(count, before[lane]) << lane;
        EXPECT_LE(count, (*turns_)[lane] + 1) << lane;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  expect_agrees(read_box().value());
}

}  // namespace
}  // namespace observatory::cli

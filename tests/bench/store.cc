// What recording costs a real store: LevelDB's writes with a Capture and four phases around each, and without.
//
//   store_bench EMPTY_FOLDER VALUE_BYTES
#include <leveldb/db.h>
#include <leveldb/write_batch.h>
#include <observatory/observatory.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <ctime>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <type_traits>

namespace {

constexpr int pairs = 1000;
constexpr int writes_per_batch = 200;

/// Stands where a Capture would be.
struct NoCapture {
  NoCapture(std::string_view /*name*/, std::string_view /*detail*/) {}
};

class Store {
 public:
  Store(leveldb::DB* db, std::size_t value_bytes) : db_(db), value_(value_bytes, 'v') {}

  template <bool recorded>
  [[gnu::noinline]] void write() {
    std::array<char, 32> text{"user:"};
    const std::string_view key(text.data(), std::to_chars(&text[5], text.end(), random_()).ptr);
    const std::conditional_t<recorded, observatory::Capture, NoCapture> run("write", key);
    std::unique_lock lock(mutex_, std::defer_lock);
    {
      OBS_PHASE_IF(recorded, "lock");
      lock.lock();
    }
    {
      OBS_PHASE_IF(recorded, "encode");
      batch_.Clear();
      batch_.Put({key.data(), key.size()}, value_);
    }
    {
      OBS_PHASE_IF(recorded, "apply");
      failed_ = !db_->Write({}, &batch_).ok() || failed_;
    }
    OBS_PHASE_IF(recorded, "reply");
    reply_.assign("stored ").append(key);
  }

  [[nodiscard]] bool failed() const { return failed_; }

 private:
  std::unique_ptr<leveldb::DB> db_;
  std::mutex mutex_;
  std::mt19937_64 random_{1};
  leveldb::WriteBatch batch_;
  const std::string value_;
  std::string reply_;
  bool failed_ = false;
};

/// This thread's alone, so that LevelDB's compaction does not dilute the cost.
double cpu_us() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

template <bool recorded>
double time_batch_us(Store& store) {
  const double start_us = cpu_us();
  for (int i = 0; i < writes_per_batch; ++i) store.write<recorded>();
  return cpu_us() - start_us;
}

}  // namespace

int main(int argc, char** argv) {
  leveldb::Options options;
  options.create_if_missing = options.error_if_exists = true;
  leveldb::DB* db = nullptr;
  const leveldb::Status opened = argc == 3 ? leveldb::DB::Open(options, argv[1], &db)
                                           : leveldb::Status::InvalidArgument("give a folder and a size");
  if (!opened.ok()) {
    std::fprintf(stderr, "store_bench: %s\n", opened.ToString().c_str());
    return 2;
  }
  Store store(db, std::stoul(argv[2]));
  double with_us = 0;
  double without_us = 0;
  // A write gets slower as LevelDB's table in memory fills, so each kind goes first by turns.
  for (int pair = 0; pair < pairs; ++pair) {
    if (pair % 2 == 0) without_us += time_batch_us<false>(store);
    with_us += time_batch_us<true>(store);
    if (pair % 2 == 1) without_us += time_batch_us<false>(store);
  }
  constexpr std::uint64_t writes = std::uint64_t{pairs} * writes_per_batch;
  const observatory::Snapshot recorded = observatory::snapshot();
  const observatory::PhaseStats* applied = recorded.find_phase({"write", "apply"});
  if (store.failed() || applied == nullptr || applied->calls != writes) {
    std::fputs("store_bench: writes or their records were lost\n", stderr);
    return 1;
  }
  std::printf("store_%s_us %.4f\n", argv[2], with_us / writes);
  std::printf("store_%s_off_us %.4f\n", argv[2], without_us / writes);
  std::printf("store_%s_cost %.4f\n", argv[2], with_us / without_us);
}

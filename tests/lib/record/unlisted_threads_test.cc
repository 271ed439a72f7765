// Snapshots that list no threads, as the server's history takes them.
#include <pthread.h>

#include <climits>
#include <optional>
#include <thread>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using UnlistedThreads = Timed;

Snapshot unlisted_snapshot() { return snapshot({.threads = false}); }

TEST_F(UnlistedThreads, CountAsListedOnesDo) {
  Worker worker;
  std::optional<Phase> phase;
  worker.run([&] {
    phase.emplace("waiting");
    OBS_COUNT("waits", 3);
  });
  pass(5ns);
  const Snapshot now = unlisted_snapshot();
  EXPECT_THAT(now.threads, IsEmpty());
  EXPECT_THAT(rows(now), ElementsAre("waiting calls=0 open=1 total=5 self=5"));
  EXPECT_THAT(series("waits", now), ElementsAre("=3"));
  EXPECT_EQ(snapshot().threads.size(), 1U);
  worker.run([&] { phase.reset(); });
}

// ThreadSanitizer has let go of a thread by its last round of destructors.
#ifndef OBS_DETAIL_THREAD_SANITIZER
pthread_key_t late_key;

void record_in_last_round(void* value) {
  static int rounds = 0;
  if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(late_key, value);
  } else {
    OBS_PHASE("late");
  }
}

TEST_F(UnlistedThreads, OneThatEndedUnannouncedStopsGainingTime) {
  ASSERT_EQ(pthread_key_create(&late_key, record_in_last_round), 0);
  std::thread([] { pthread_setspecific(late_key, &late_key); }).join();
  // The kernel may know the thread for a moment after the join.
  for (std::uint64_t last_ns = UINT64_MAX; unlisted_snapshot().outside_ns != last_ns; pass(1ns)) {
    last_ns = unlisted_snapshot().outside_ns;
  }
  EXPECT_THAT(rows(unlisted_snapshot()), ElementsAre("late calls=1 total=0 self=0"));
}
#endif

}  // namespace
}  // namespace observatory

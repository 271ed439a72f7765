// Serves while threads come and go, a child is forked, and one thread computes and sleeps at the deepest level that is
// allowed. It prints its URL, and ends at the end of its input.
#include <observatory/c.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { deepest = 80, jobs = 100 };

static void* run_job(void* unused) {
  OBS_PHASE("job");
  return unused;
}

static void* work_deep(void* unused) {
  char name[16];
  for (int level = 1; level < deepest; ++level) {
    snprintf(name, sizeof name, "level%d", level);
    obs_begin(name);
  }
  for (;;) {
    const obs_phase turn = obs_begin_capture("turn", "a detail");
    for (volatile int i = 0; i < 1000000; ++i) continue;
    poll(NULL, 0, 1);
    obs_end(turn);
  }
  return unused;
}

int main(void) {
  obs_set_limits((obs_limits){.depth = deepest});
  obs_server* server = obs_serve("localhost:0");
  if (obs_server_error(server) != NULL) return puts(obs_server_error(server)), 1;
  pthread_t thread = {0};
  for (int i = 0; i < jobs; ++i) {
    if (pthread_create(&thread, NULL, run_job, NULL) != 0 || pthread_join(thread, NULL) != 0) return 1;
  }
  if (pthread_create(&thread, NULL, work_deep, NULL) != 0) return 1;
  if (fork() == 0) {
    run_job(NULL);
    _exit(!obs_write_report("child.json"));
  }
  wait(NULL);
  puts(obs_server_url(server));
  fflush(stdout);
  while (getchar() != EOF) continue;
  return 0;
}

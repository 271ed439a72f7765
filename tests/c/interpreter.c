// Uses the basics of c.h, and leaves its phases in every way that C has. It writes its report to the path that it is
// given.
#include <errno.h>
#include <observatory/c.h>
#include <setjmp.h>
#include <stdio.h>

#include "manual_clock.h"

static jmp_buf on_error;

static int early_return(int early) {
  OBS_FUNCTION();
  pass(10);
  if (early) return 1;
  pass(100);
  return 0;
}

static void jumps(void) {
  int round = 0;
again : {
  OBS_PHASE("retry");
  pass(3);
  if (++round < 3) goto again;
  {
    OBS_PHASE("inner");
    pass(4);
    goto out;
  }
}
out:
  pass(1000);
}

static void raise_error(int depth) {
  OBS_PHASE(__func__);
  const obs_phase unended = obs_begin(depth == 0 ? "leaf" : "branch");
  pass(5);
  if (depth == 0) longjmp(on_error, 1);
  if (depth > 0) raise_error(depth - 1);
  obs_end(unended);
}

static void protected_call(void (*script)(int)) {
  OBS_FUNCTION();
  const obs_mark mark = obs_get_mark();
  if (setjmp(on_error) == 0) script(1);
  obs_unwind_to(mark);
  pass(20);
}

static void lex(void) {
  const size_t many = 40;
  int i = 0;
  for (; i < 4; ++i) {
    OBS_PHASE_IF(i % 2, "odd");
    OBS_PHASE_COUNT("tokens");
    pass(2);
  }
  OBS_COUNT("tokens", many);
  OBS_COUNT("tokens", -i);
}

static void query(void) {
  const obs_phase run = obs_begin_capture("query", "first");
  obs_set_detail(run, "select 1");
  obs_record_allocation(64);
  obs_begin("left_open");
  pass(7);
  obs_record_free(64);
  obs_end(run);
  obs_end(run);
}

static void record_metrics(void) {
  static const double bounds[] = {1, 10};
  const obs_gauge depth = obs_make_gauge("depth", "Of the stack.", OBS_UNIT_NONE);
  obs_gauge_set(depth, 2);
  obs_gauge_add(depth, 0.5);
  obs_counter_add(obs_make_counter("paused", NULL, OBS_UNIT_SECONDS), 1.25);
  obs_histogram_observe(obs_make_histogram("sizes", "", OBS_UNIT_BYTES, bounds, 2), 5);
}

int main(int argc, char** argv) {
  obs_set_thread_name("interpreter");
  obs_set_budget("early_return", 50);
  obs_set_idle("unused");
  early_return(0);
  obs_reset();
  obs_set_enabled(0);
  early_return(0);
  obs_set_enabled(1);
  {
    OBS_PHASE("run");
    early_return(1);
    early_return(0);
    jumps();
    protected_call(raise_error);
    through_cpp(lex);
    query();
  }
  record_metrics();
  if (obs_write_report(argc > 1 ? argv[1] : NULL)) return 0;
  puts(errno == ENOENT ? "no such folder" : "no path");
  return 1;
}

// Uses the labels, callbacks, contexts, late details and limits of c.h, in standard C99. It writes its report to the
// path that it is given, and prints what the calls gave.
#include <observatory/c.h>
#include <stdio.h>

static int described;

static void describe_query(void* data, char* text, size_t size) {
  ++described;
  snprintf(text, size, "query %d", *(const int*)data);
}

static double read_number(void* data) { return *(const double*)data; }

static void run_queries(void) {
  int number = 1;
  obs_context session;
  obs_phase query;
  {
    OBS_PHASE("session");
    session = obs_current_context();
  }
  {
    OBS_FUNCTION();
    OBS_PHASE_IF(number > 0, "pool");
    OBS_COUNT("queries", number);
    obs_end(obs_begin_under(session, "fetch"));
    obs_end_described(obs_begin_capture_under(session, "query", "replaced"), describe_query, &number);
    obs_end_described(obs_begin("no_capture"), describe_query, &number);
    query = obs_begin_capture("undescribed", "given");
    obs_end_described(query, NULL, NULL);
    obs_end_described(query, describe_query, &number);
  }
}

/// Gives how many series it has removed.
static int record_labelled(void) {
  static const double bounds[] = {1, 10};
  static const char* const labels[] = {"table", "verb"};
  static const char* const rows[][2] = {{"users", "select"}, {"orders", NULL}, {"past", "the limit"}};
  const obs_counter_family reads = obs_make_counter_family("reads", "Rows read.", OBS_UNIT_NONE, labels, 2);
  const obs_gauge_family sizes = obs_make_gauge_family("size", NULL, OBS_UNIT_BYTES, labels, 1);
  const obs_histogram_family waits = obs_make_histogram_family("waits", "", OBS_UNIT_SECONDS, labels, 1, bounds, 2);
  int i = 0;
  for (; i < 3; ++i) {
    obs_counter_add(obs_counter_with(reads, rows[i], 2), i + 1);
    if (i == 2) break;
    obs_gauge_set(obs_gauge_with(sizes, rows[i], 1), 100);
    obs_histogram_observe(obs_histogram_with(waits, rows[i], 1), 5);
  }
  obs_counter_add(obs_counter_with(reads, rows[0], 1), 1000);
  obs_counter_add(obs_counter_with(reads, NULL, 2), 1000);
  return obs_gauge_remove(sizes, rows[1], 1) + obs_histogram_remove(waits, rows[1], 1) +
         obs_counter_remove(reads, labels, 2);
}

int main(int argc, char** argv) {
  static const obs_limits limits = {.series = 2, .trace_off = 1};
  double connections = 3;
  double commits = 40;
  obs_callback gauge;
  obs_callback counter;
  obs_callback gone;
  int removed = 0;
  int written = 0;
  obs_set_limits(limits);
  obs_set_profile("all, disk");
  run_queries();
  removed = record_labelled();
  gauge = obs_make_callback_gauge("connections", NULL, OBS_UNIT_NONE, read_number, &connections);
  counter = obs_make_callback_counter("commits", NULL, OBS_UNIT_NONE, read_number, &commits);
  gone = obs_make_callback_gauge("gone", NULL, OBS_UNIT_NONE, read_number, NULL);
  obs_remove_callback(&gone);
  obs_remove_callback(&gone);
  ++connections;
  written = obs_write_report(argc > 1 ? argv[1] : NULL);
  obs_remove_callback(&gauge);
  obs_remove_callback(&counter);
  printf("described=%d removed=%d written=%d\n", described, removed, written);
  return 0;
}

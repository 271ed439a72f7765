// Serves at the address that it is given, until SIGTERM.
#define _POSIX_C_SOURCE 200809L
#include <observatory/c.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char** argv) {
  OBS_FUNCTION();
  sigset_t signals;
  int received = 0;
  obs_server* server = obs_serve(argc > 1 ? argv[1] : NULL);
  const char* error = obs_server_error(server);
  if (error != NULL) {
    fprintf(stderr, "%s%s\n", error, obs_server_url(server));
    obs_stop(server);
    return 1;
  }
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  printf("Serving %s\n", obs_server_url(server));
  fflush(stdout);
  sigwait(&signals, &received);
  obs_stop(server);
  return 0;
}

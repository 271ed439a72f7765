// A request server in C, with one capture for each request: request_server PORT
//
// Each line from a client is a request: "SET KEY VALUE", "GET KEY", or "QUIT" to stop the server. Keys are numbers.
#define _POSIX_C_SOURCE 200809L  // NOLINT(bugprone-reserved-identifier)
#include <netinet/in.h>
#include <observatory/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static long values[1000];

static void execute(const char* command, char* arguments, int client) {
  char reply[32];
  long* value = &values[strtoul(arguments, &arguments, 10) % 1000];
  if (strcmp(command, "SET") == 0) *value = strtol(arguments, NULL, 10);
  {
    OBS_PHASE("reply");
    send(client, reply, (size_t)snprintf(reply, sizeof reply, "%ld\n", *value), MSG_NOSIGNAL);
  }
}

static int read_request(FILE* input, char* line, int size) {
  OBS_PHASE("wait");
  return fgets(line, size, input) != NULL;
}

/// Says whether to go on.
static int serve_client(int client) {
  FILE* input = fdopen(client, "r");
  char line[100] = "";
  while (read_request(input, line, sizeof line) && strncmp(line, "QUIT", 4) != 0) {
    // The name is one of a few. What varies goes in the detail.
    const char* command = strncmp(line, "SET", 3) == 0 ? "SET" : "GET";
    const obs_phase request = obs_begin_capture(command, line);
    execute(command, line + strcspn(line, " "), client);
    obs_end(request);
  }
  fclose(input);
  return strncmp(line, "QUIT", 4) != 0;
}

static int accept_client(int listener) {
  OBS_PHASE("wait");
  return accept(listener, NULL, NULL);
}

int main(int argc, char** argv) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  address.sin_port = htons(argc > 1 ? (in_port_t)strtoul(argv[1], NULL, 10) : 0);
  if (bind(listener, (struct sockaddr*)&address, size) != 0 || listen(listener, 8) != 0) {
    perror("request_server");
    return 1;
  }
  getsockname(listener, (struct sockaddr*)&address, &size);

  obs_set_idle("wait");
  obs_set_budget("*", 10000000);  // 10 ms
  obs_server* page = obs_serve(NULL);
  printf("Requests go to port %d. %s\n", ntohs(address.sin_port),
         obs_server_error(page) != NULL ? obs_server_error(page) : obs_server_url(page));
  fflush(stdout);
  for (int client = accept_client(listener); client >= 0 && serve_client(client);) client = accept_client(listener);
  obs_stop(page);
  return 0;
}

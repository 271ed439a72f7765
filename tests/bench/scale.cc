#include "scale.h"

#include <observatory/server.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

void sample(const std::string& key, double value) { std::printf("%s %.6f\n", key.c_str(), value); }

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "scale_bench: wrong result: %s\n", what);
  std::_Exit(1);
}

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

std::string body_of(const std::string& target) {
  observatory::Response response = observatory::handle({.target = target, .host = "localhost"});
  require(response.status == 200, "a route's status");
  return std::move(response.body);
}

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  const int count = argc > 2 ? std::stoi(argv[2]) : 0;
  if (name == "scrape") {
    scrape_beside_peer();
  } else if (name == "footprint") {
    footprint();
  } else if (name == "sampled") {
    sampled_shares();
  } else if (name == "overhead") {
    overhead_bounds();
  } else if (name == "series" && count > 0) {
    growth_with_series(count);
  } else if (name == "paths" && count > 0) {
    growth_with_paths(count);
  } else if (name == "threads" && count > 0) {
    growth_with_threads(count);
  } else {
    std::fputs("Usage: scale_bench scrape | footprint | sampled | overhead | series N | paths N | threads N\n", stderr);
    return 2;
  }
  return 0;
}

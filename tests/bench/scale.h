// The cases of scale_bench. What is recorded lives as long as the process, so a process runs one case.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

void scrape_beside_peer();
void footprint();
void growth_with_series(int count);
void growth_with_paths(int count);
void growth_with_threads(int count);
void sampled_shares();
void overhead_bounds();

/// Prints one sample of a figure, as `key value`.
void sample(const std::string& key, double value);

/// Ends the program if a result is wrong.
void require(bool holds, const char* what);

double milliseconds_of(const std::function<void()>& work);

/// What `work` did to the heap on this thread.
struct HeapUse {
  std::int64_t peak_bytes = 0;
  std::int64_t kept_bytes = 0;
};
HeapUse heap_use_of(const std::function<void()>& work);

/// The body of one of Observatory's routes.
std::string body_of(const std::string& target);

// What the kernel says of this process, and waiting for it to change.
#pragma once

#include <dirent.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

/// Repeats `condition` until it holds, for a minute at most.
template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

inline bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

inline std::vector<std::string> folder_entries(const char* path) {
  std::vector<std::string> names;
  DIR* folder = ::opendir(path);
  while (const dirent* entry = ::readdir(folder)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  ::closedir(folder);
  return names;
}

inline std::size_t open_descriptors() { return folder_entries("/proc/self/fd").size(); }

/// The first line of a file that starts with `prefix`, without it.
inline std::string line_of(const std::string& path, const std::string& prefix = "") {
  std::string text(8192, '\0');
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return "";
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  const std::size_t at = ('\n' + text).find('\n' + prefix);
  return at == std::string::npos ? "" : text.substr(at + prefix.size(), text.find('\n', at) - at - prefix.size());
}

/// The server's threads: each one's name, and its folder under /proc.
inline std::multimap<std::string, std::string> server_threads() {
  std::multimap<std::string, std::string> threads;
  for (const std::string& id : folder_entries("/proc/self/task")) {
    const std::string name = line_of("/proc/self/task/" + id + "/comm");
    if (name.starts_with("obs-")) threads.emplace(name, "/proc/self/task/" + id);
  }
  return threads;
}

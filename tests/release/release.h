// What the tests of the released interface share. They include nothing of the project but its public headers, so
// they also build against an installed release.
#pragma once

#include <gmock/gmock.h>
#include <observatory/observatory.h>
#include <observatory/server.h>
#include <observatory/testing.h>

#include <fstream>
#include <string>
#include <vector>

namespace release {

namespace obs = observatory;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// The lines of a list in this folder, without comments.
inline std::vector<std::string> listed(const std::string& file) {
  std::vector<std::string> lines;
  std::ifstream in(RELEASE_FOLDER "/" + file);
  for (std::string line; std::getline(in, line);) {
    if (!line.empty() && line[0] != '#') lines.push_back(line);
  }
  if (lines.empty()) throw std::runtime_error(file + " lists nothing");
  return lines;
}

inline obs::Response get(const std::string& target, const obs::ServerOptions& options = {}) {
  return obs::handle({.target = target, .host = "localhost"}, options);
}

class Released : public ::testing::Test {
 protected:
  void call(std::string_view name, std::chrono::nanoseconds time) {
    const obs::Phase phase(name);
    clock_.advance(time);
  }

  obs::testing::ManualClock clock_;
};

}  // namespace release

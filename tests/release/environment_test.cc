// Holds a starting program to environment.txt.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <sstream>

#include "release.h"

namespace release {
namespace {

/// A death test in this style starts the program anew, so the library meets the variable at start-up.
void expect_new_process_prints(const char* variable, const std::string& value, const std::string& pattern,
                               const std::function<std::string()>& work) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv(variable, value.c_str(), 1);
  EXPECT_EXIT(std::exit(std::fputs(work().c_str(), stderr) < 0), ::testing::ExitedWithCode(0), pattern);
}

void check_report(const std::string& value, const std::string& expected) {
  const auto record = [] {
    OBS_PHASE("parse");
    return "";
  };
  if (value == "-") return expect_new_process_prints("OBSERVATORY_REPORT", value, expected, record);
  // The new process runs this too, and keeps the folder that it inherits.
  setenv("RELEASE_REPORT_FOLDER", (::testing::TempDir() + "release-" + std::to_string(getpid())).c_str(), 0);
  const std::filesystem::path folder = std::getenv("RELEASE_REPORT_FOLDER");
  std::filesystem::create_directory(folder);
  expect_new_process_prints("OBSERVATORY_REPORT", folder / value, "", record);
  std::ostringstream files;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    files << file.path().filename().string() << ':' << std::ifstream(file.path()).rdbuf();
  }
  std::filesystem::remove_all(folder);
  EXPECT_THAT(files.str(), ::testing::ContainsRegex(expected));
}

class ReleasedVariable : public ::testing::TestWithParam<std::string> {};

TEST_P(ReleasedVariable, HasItsEffect) {
  std::string name;
  std::string value;
  std::string expected;
  std::istringstream(GetParam()) >> name >> value >> expected;
  if (name == "OBSERVATORY_REPORT") return check_report(value, expected);
  const std::map<std::string, std::function<std::string()>> effects{
      {"OBSERVATORY_CLOCK", [] { return obs::snapshot().clock; }},
      {"OBSERVATORY_ADDR", [] { return obs::serve().url(); }},
      {"OBSERVATORY_TOKEN", [&] {
         const obs::Request known{.target = "/stats", .host = "localhost", .authorization = "Bearer " + value};
         return std::to_string(get("/stats").status) + ',' + std::to_string(obs::handle(known).status);
       }}};
  expect_new_process_prints(name.c_str(), value, expected, effects.at(name));
}

INSTANTIATE_TEST_SUITE_P(, ReleasedVariable, ::testing::ValuesIn(listed("environment.txt")), [](const auto& line) {
  return line.param.substr(0, line.param.find(' ')) + '_' + std::to_string(line.index);
});

}  // namespace
}  // namespace release

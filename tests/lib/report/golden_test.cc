// To accept a change in a report, run these with OBSERVATORY_UPDATE_GOLDEN=1 and read the diff.
#include <gtest/gtest.h>

#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <locale>
#include <sstream>
#include <utility>

#include "sample.h"

namespace observatory {
namespace {

const std::vector<std::pair<Format, std::string>> golden_files = {
    {Format::tree, "tree.txt"}, {Format::flat, "flat.txt"},     {Format::pipeline, "pipeline.txt"},
    {Format::nvp, "nvp.txt"},   {Format::folded, "folded.txt"}, {Format::json, "dump.json"}};

void expect_golden_reports() {
  for (const auto& [format, name] : golden_files) {
    const std::string path = REPORT_TEST_FOLDER "/golden/" + name;
    const std::string text = text_of(sample_snapshot(), {format});
    if (std::getenv("OBSERVATORY_UPDATE_GOLDEN") != nullptr) std::ofstream(path) << text;
    std::ostringstream golden;
    golden << std::ifstream(path).rdbuf();
    EXPECT_EQ(text, golden.str()) << name;
  }
}

TEST(Report, EachFormatMatchesItsGoldenFile) { expect_golden_reports(); }

TEST(Report, IgnoresTheHostsLocaleAndLeavesItAlone) {
  std::string folder = ::testing::TempDir() + "locales-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const std::string make_locale = "localedef -i de_DE -f ISO-8859-1 '" + folder + "/de_DE'";
  ASSERT_EQ(std::system(make_locale.c_str()), 0) << "this needs the package 'locales'";
  setenv("LOCPATH", folder.c_str(), 1);
  ASSERT_NE(std::setlocale(LC_ALL, "de_DE"), nullptr);
  std::filesystem::remove_all(folder);
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  std::locale::global(std::locale(std::locale::classic(), new Comma));

  expect_golden_reports();
  Zone zone;
  EXPECT_EQ(zone.printf("%.1f", 1234.5), "1234.5");
  EXPECT_EQ(std::to_string(0.5), "0,500000");
  std::locale::global(std::locale::classic());
}

}  // namespace
}  // namespace observatory

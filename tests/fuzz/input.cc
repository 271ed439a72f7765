#include <observatory/report.h>

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <string>

#include "http/gzip.h"
#include "input/dump_file.h"
#include "input/running_sum.h"
#include "input/source.h"
#include "targets.h"
#include "terminal/messages.h"

namespace fuzz {
namespace {

constexpr std::string_view small_dump =
    R"({"format":"observatory","version":1,"process":{"name":"p","pid":1,"started_unix_ms":2,"label":"l"},)"
    R"("clock":"tsc","taken_unix_ms":3,"elapsed_ns":4,"resets":0,"phase_cost_ns":0,"phases":[{"name":"a","calls":1,)"
    R"("open":0,"total_ns":9,"self_ns":9,"children":[]}],"metrics":[],"threads":[],"slowest":[],"problems":[]})";

/// Two of the dump in a file of these bytes, by process. Nothing if the file is refused.
std::optional<std::string> doubled_dump_in(std::string_view bytes) {
  static const int file = memfd_create("dump", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "a file is made");
  try {
    const observatory::Snapshot read = observatory::cli::read_dump_file(path);
    observatory::cli::RunningSum sum(true);
    sum.add(read);
    sum.add(read);
    observatory::Zone zone;
    return std::string(report(std::move(sum).take(), zone, observatory::Format::json));
  } catch (const observatory::cli::Failure& failure) {
    require(std::string_view(failure.what()).starts_with(path + ": "), "a refusal names the file");
    return std::nullopt;
  }
}

void check_file(std::string_view bytes) {
  const std::optional<std::string> plain = doubled_dump_in(bytes);
  if (bytes.starts_with("\x1F\x8B")) return;
  require(plain == doubled_dump_in(observatory::server_detail::gzip_compress(bytes)), "gzip changes nothing");
}

void check_source(const std::string& text) {
  try {
    const observatory::cli::Source source = observatory::cli::parse_source(text);
    for (const unsigned char byte : source.origin + source.prefix) require(byte > ' ', "a URL is one word");
    require(source.origin.find('@') == std::string::npos, "a URL has no password");
  } catch (const observatory::cli::Failure& failure) {
    require(*failure.what() != '\0' || text.find('\0') != std::string::npos, "a refusal has a cause");
  }
}

std::array<std::string, 3> encodings_of_small_dump() {
  std::string utf16 = "\xFF\xFE";
  for (const char c : small_dump) utf16 += {c, '\0'};
  std::array all{std::string(small_dump), utf16, observatory::server_detail::gzip_compress(utf16)};
  for (const std::string& bytes : all) require(doubled_dump_in(bytes).has_value(), "each encoding is read");
  return all;
}

}  // namespace

void input(std::string_view bytes) {
  static const std::array<std::string, 3> encodings = encodings_of_small_dump();
  check_file(bytes);
  for (const char* scheme : {"http://", "prometheus+"}) check_source(scheme + std::string(bytes));
  if (bytes.size() < 3) return;
  const auto byte = [&](std::size_t index) -> std::size_t { return static_cast<unsigned char>(bytes[index]); };
  std::string spliced = encodings[byte(2) / 8 % encodings.size()];
  check_file(spliced.replace((byte(0) << 8U | byte(1)) % spliced.size(), byte(2) % 8, bytes.substr(3)));
}

}  // namespace fuzz

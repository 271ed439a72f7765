#include "options.h"

#include <charconv>
#include <stdexcept>
#include <string>

namespace demo {
namespace {

int number_between(int least, int most, const std::string& option, std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size() && number >= least && number <= most) return number;
  throw std::invalid_argument(option + " takes a number from " + std::to_string(least) + " to " + std::to_string(most) +
                              ", not '" + std::string(text) + "'");
}

}  // namespace

const char* const usage = R"(Usage: observatory-demo [OPTIONS] [DIRECTORY]

Outlines the C and C++ source under DIRECTORY (default: /usr/include) over and over, and shows
where the time goes at the URL that it prints. Ctrl-C stops it and prints the text report.
It splits self time and samples functions, unless OBSERVATORY_PROFILE is set: empty for neither.

  --port N           serve on this port (default: 9464; 0 picks a free one)
  --threads N        outline on this many threads (default: 2)
  --once             make one pass at full speed, print the report and the throughput, and exit
  --passes N         the same with N passes
  --allow-anonymous  serve without a token even if OBSERVATORY_ADDR is beyond loopback
  --help             print this
)";

Options parse_options(const std::vector<std::string_view>& arguments) {
  Options options;
  bool has_folder = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t equals = arguments[i].starts_with("--") ? arguments[i].find('=') : std::string_view::npos;
    const std::string name(arguments[i].substr(0, equals));
    const auto value = [&]() -> std::string_view {
      if (equals != std::string_view::npos) return arguments[i].substr(equals + 1);
      return ++i < arguments.size() ? arguments[i] : "";
    };
    if (name == "--port") {
      options.server.port = number_between(0, 65535, name, value());
    } else if (name == "--threads") {
      options.threads = number_between(1, 1024, name, value());
    } else if (name == "--passes") {
      options.passes = number_between(1, 1000000, name, value());
    } else if (arguments[i] == "--once") {
      options.passes = 1;
    } else if (arguments[i] == "--allow-anonymous") {
      options.server.allow_anonymous = true;
    } else if (name == "--help" || name == "-h") {
      options.help = true;
    } else if (name.starts_with('-') || has_folder) {
      throw std::invalid_argument("unexpected argument '" + std::string(arguments[i]) + "'");
    } else {
      options.folder = name;
      has_folder = true;
    }
  }
  return options;
}

}  // namespace demo

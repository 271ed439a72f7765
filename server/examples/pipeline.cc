// A compiler's pipeline, which folds sums of numbers: OBSERVATORY_REPORT=- pipeline "1 + 2 + 3" "40 + 2"
#include <observatory/observatory.h>

#include <iostream>
#include <iterator>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::vector<std::string> lex(const std::string& source) {
  OBS_PHASE("lex");
  std::istringstream input(source);
  std::vector<std::string> tokens(std::istream_iterator<std::string>(input), {});
  OBS_PHASE_COUNT("tokens", tokens.size());  // The report gives tokens for each ms of this phase.
  return tokens;
}

std::vector<long> parse(const std::vector<std::string>& tokens) {
  OBS_PHASE("parse");
  std::vector<long> terms;
  for (const std::string& token : tokens) {
    if (token != "+") terms.push_back(std::stol(token));
  }
  return terms;
}

struct Pass {
  const char* name;
  void (*run)(std::vector<long>& terms);
};

void optimize(std::vector<long>& terms) {
  OBS_PHASE("optimize");
  for (const Pass pass : {Pass{"drop zeros", [](auto& all) { std::erase(all, 0); }},
                          Pass{"fold", [](auto& all) { all = {std::reduce(all.begin(), all.end())}; }}}) {
    const observatory::Phase phase(pass.name);  // Named at run time.
    pass.run(terms);
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::string& source : std::vector<std::string>(argv + 1, argv + argc)) {
    const observatory::Capture unit("compile", source);  // The slowest inputs are kept, each with its own tree.
    std::vector<long> terms = parse(lex(source));
    optimize(terms);
    std::cout << terms.front() << '\n';
  }
}

// Prints the dumps that its arguments name as one folded report. It is linked without the recorder.
#include <observatory/report.h>

#include <fstream>
#include <iostream>
#include <sstream>

int main(int count, char** arguments) {
  std::vector<observatory::Snapshot> snapshots;
  for (int i = 1; i < count; ++i) {
    std::ostringstream text;
    text << std::ifstream(arguments[i]).rdbuf();
    observatory::DumpResult dump = observatory::read_dump(text.str());
    if (!dump) {
      std::cerr << dump.error << '\n';
      return 2;
    }
    snapshots.push_back(std::move(dump.snapshot));
  }
  observatory::Zone zone;
  std::cout << observatory::report(observatory::merge(snapshots), zone, observatory::Format::folded);
}

#include "report/report.h"

#include <unistd.h>

#include "input/reader.h"
#include "input/running_sum.h"

namespace observatory::cli {

int report_verb(ReportCall call) {
  const ReportWriter writer(call.output, STDOUT_FILENO);
  call.read.trace = call.read.trace || writer.shows_trace();
  call.read.each_instance = call.by_process;
  call.read.output = call.output.path;
  RunningSum sum(call.by_process);
  ProcessList processes;
  SourceReader(call.read).read(parse_sources(call.sources), [&](Snapshot snapshot) {
    processes.add(snapshot);
    sum.add(std::move(snapshot));
  });
  writer.write(std::move(sum).take(), processes);
  return 0;
}

}  // namespace observatory::cli

// Observatory shows where a program's time goes while it runs.
//
//   void parse(const Source& source) {
//     OBS_PHASE("parse");                        // times the rest of the scope
//     OBS_COUNT("source_bytes", source.size());  // one plain add on this thread
//   }
//
//   observatory::Zone zone;
//   std::puts(observatory::report(observatory::snapshot(), zone).data());
//
// There is no set-up call. <observatory/server.h> adds the live page and /metrics.
#pragma once

#include <observatory/capture.h>
#include <observatory/family.h>
#include <observatory/metrics.h>
#include <observatory/phase.h>
#include <observatory/report.h>
#include <observatory/settings.h>
#include <observatory/snapshot.h>
#include <observatory/task.h>
#include <observatory/zone.h>

#include <atomic>  // Programs have come to get it from here.

#pragma once

#include <observatory/snapshot.h>

#include "input/http_client.h"
#include "input/source.h"

namespace observatory::cli {

/// A running program's /stats.json, with `fields` besides those that the options ask for. Throws a Failure.
/// Threads: any.
Snapshot read_program(const Source& source, const ReadOptions& options, Fields fields = {});

}  // namespace observatory::cli

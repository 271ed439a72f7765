// Snapshots made by hand, so that a report's test knows every number.
#pragma once

#include <observatory/report.h>

#include <string>
#include <vector>

namespace observatory {

/// A small compiler's run, with every field of a snapshot in use.
Snapshot sample_snapshot();

/// A phase whose total is its self time plus its children's totals.
PhaseStats phase_of(std::string name, std::uint64_t calls, double self_ns, std::vector<PhaseStats> children = {});

std::string text_of(const Snapshot& snapshot, const ReportOptions& options);

}  // namespace observatory

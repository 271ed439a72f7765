#include <observatory/report.h>

#include "base/recorder_hooks.h"
#include "format/formats.h"
#include "model/filter.h"

namespace observatory {
namespace {

void write_in_format(detail::ZoneText& out, const Snapshot& shown, const Snapshot& whole,
                     const ReportOptions& options) {
  const auto outline = [&] { return detail::Outline(shown, whole, options.show_hidden); };
  switch (options.format) {
    case Format::json:
      return write_json(out, shown);
    case Format::trace:
      return write_trace_events(out, shown);
    case Format::flat:
      return write_flat(out, outline());
    case Format::pipeline:
      return write_pipeline(out, outline());
    case Format::nvp:
      return write_nvp(out, outline());
    case Format::folded:
      return write_folded(out, outline(), options.functions);
    case Format::tree:
      break;
  }
  write_tree(out, outline());
}

}  // namespace

std::string_view report(const Snapshot& snapshot, Zone& zone, const ReportOptions& options) noexcept {
  const detail::SuppressRecordingIfLinked suppress;
  try {
    detail::ZoneText out;
    if (options.filter.empty()) {
      write_in_format(out, snapshot, snapshot, options);
    } else {
      write_in_format(out, detail::keep_matching(snapshot, options.filter), snapshot, options);
    }
    return out.give_to(zone);
  } catch (...) {
    return "";
  }
}

}  // namespace observatory

// A black box in a folder, with the dump that its process may have left beside it. Threads: any.
#pragma once

#include <observatory/snapshot.h>

#include <optional>
#include <string>
#include <string_view>

#include "black_box/box_snapshot.h"
#include "terminal/messages.h"

namespace observatory::cli {

/// The process had no room in its file for all that it recorded.
class OverfullBoxFailure : public Failure {
 public:
  using Failure::Failure;
};

bool is_box_name(std::string_view path) noexcept;

/// Where the process of the black box at `path` writes its dumps.
std::string dump_beside_box(std::string_view path);

/// Whether its process still runs.
bool is_box_in_use(const std::string& path);

/// Removes it if it is of a child of fork() that has ended without recording, and says whether there is none now.
bool remove_box_if_blank(const std::string& path);

/// All that is known of its process, which was alive at `alive_at`. Nothing for a child of fork() that has recorded
/// nothing. Throws a Failure that names the file.
std::optional<Snapshot> read_box_file(const std::string& path, bool trace, const std::optional<Moment>& alive_at = {});

}  // namespace observatory::cli

#pragma once

namespace observatory::server_detail {

/// Throws std::runtime_error, worded for the user, if the compiled cpp-httplib that the server was built on shares the
/// process with another copy. Their functions have the same names and their classes differ, so a call could crash.
void check_httplib_conflict();

}  // namespace observatory::server_detail

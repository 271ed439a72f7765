// Several modules of one process may each have the static library inside them. Where the dynamic linker binds them all
// to the first copy, there is one registry and the other copies never start. Otherwise they are separate.
#pragma once

namespace observatory::detail {

/// Whether this module's calls reach this copy.
bool is_bound_to_this_copy() noexcept;

/// Whether another module of this process has one, started or not.
bool has_other_copy() noexcept;

/// Sets `copy_number`, and lists a problem here and in each separate copy. Called once, by start_up().
void meet_other_copies() noexcept;

}  // namespace observatory::detail

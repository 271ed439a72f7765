#pragma once

#include "prometheus/batches.h"
#include "prometheus/name_claims.h"

namespace observatory::server_detail {

/// The standard `process_*` families, less those that cannot be read now and those that another metric provides.
void add_process_families(Batches& out, const NameClaims& claims);

}  // namespace observatory::server_detail

#pragma once

#include <observatory/server.h>

#include <memory>

#include "routes/other_processes.h"
#include "service/service.h"

namespace observatory::server_detail {

struct Serving {
  std::shared_ptr<Service> service;
  int port;
};

/// What serve() does, for `others` unless that is null. Throws std::runtime_error, worded for the user.
Serving start_serving(const ServerOptions& options, std::shared_ptr<const OtherProcesses> others);

}  // namespace observatory::server_detail

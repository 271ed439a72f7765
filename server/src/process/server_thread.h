#pragma once

#include <functional>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/quiet_thread.h"

namespace observatory::server_detail {

/// start_quiet_thread(), with its std::system_error worded for Server::error().
inline std::thread start_server_thread(const char* name, std::function<void()> body) {
  try {
    return detail::start_quiet_thread(name, std::move(body));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "Cannot start the server's threads");
  }
}

}  // namespace observatory::server_detail

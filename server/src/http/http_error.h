#pragma once

#include <stdexcept>
#include <string>

namespace observatory::server_detail {

/// Why a request is not served. It is the only exception whose text reaches a client.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  [[nodiscard]] int status() const noexcept { return status_; }

 private:
  int status_;
};

}  // namespace observatory::server_detail

// The one place where libcurl is used. It follows the usual variables that name a proxy.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "input/source.h"

namespace observatory::cli {

using Fields = std::multimap<std::string, std::string>;

struct HttpCall {
  std::string route{};  ///< Below the source's prefix.
  Fields fields{};
  bool as_form = false;  ///< POST them, instead of putting them in a query.
  const char* token_variable = "";
  const char* user_variable = nullptr;  ///< If that is set, the token is sent as the user's password.
  std::chrono::milliseconds timeout{};
  std::chrono::milliseconds expected_wait{};  ///< On top of the timeout, once connected.
  std::vector<Header> headers{};
};

struct HttpReply {
  int status = 0;
  std::string body{};

  /// For a message: the status, and the start of a body that is plain text.
  [[nodiscard]] std::string summary() const;
};

/// Throws a Failure that names the source if there is no reply, or one that refuses the token or redirects. A redirect
/// is not followed, so a token goes nowhere else. Threads: any.
HttpReply call_server(const Source& source, const HttpCall& call);

}  // namespace observatory::cli

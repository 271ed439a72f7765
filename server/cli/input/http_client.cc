#include "input/http_client.h"

#include <cstdlib>

#include "base/utf8.h"
#include "format/quantity.h"
#include "input/dump_file.h"
#include "terminal/messages.h"

// As in the server, whose copy this then shares.
#ifdef OBSERVATORY_HTTPLIB_HEADER_ONLY
#define httplib observatory_httplib
#endif
#include <httplib.h>

namespace observatory::cli {
namespace {

/// Without the line end that it has if it came from a file.
std::string credential_in(const char* variable) {
  const char* value = variable == nullptr ? nullptr : std::getenv(variable);
  std::string text = value == nullptr ? "" : value;
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

httplib::Client client_for(const Source& source) {
  constexpr std::string_view unix_scheme = "unix:";
  if (source.origin.starts_with(unix_scheme)) {
    httplib::Client client(source.origin.substr(unix_scheme.size()), 80);
    client.set_address_family(AF_UNIX);
    client.set_default_headers({{"Host", "localhost"}});
    return client;
  }
  try {
    return httplib::Client(source.origin);
  } catch (const std::invalid_argument&) {
    throw Failure(source.name, "This build's cpp-httplib has no TLS.");
  }
}

httplib::Request request_for(const Source& source, const HttpCall& call) {
  httplib::Request request;
  request.method = call.as_form ? "POST" : "GET";
  request.path = source.prefix + call.route;
  const std::string query =
      call.fields.empty() ? "" : httplib::append_query_params("", {call.fields.begin(), call.fields.end()});
  if (call.as_form) {
    request.body = query.substr(1);
    request.set_header("Content-Type", "application/x-www-form-urlencoded");
  } else {
    request.path += query;
  }
  return request;
}

std::string cause_of(httplib::Error error, bool is_late, std::chrono::milliseconds allowed) {
  if (is_late) {
    return "No answer came within " + detail::scaled_time(static_cast<double>(allowed.count()) * 1e6) +
           ". --timeout sets the limit.";
  }
  if (error == httplib::Error::Connection) return "Cannot connect: nothing listens there, or the name is unknown.";
  if (error == httplib::Error::SSLServerVerification)
    return "Its certificate is not trusted. SSL_CERT_FILE can name its CA.";
  if (error == httplib::Error::Read) return "The connection ended without a whole HTTP reply.";
  return "The request failed: " + httplib::to_string(error) + '.';
}

}  // namespace

std::string HttpReply::summary() const {
  const std::string_view first_line = std::string_view(body).substr(0, body.find_first_of("\r\n"));
  const bool is_plain = !first_line.empty() && !first_line.starts_with('<');
  return "status " + std::to_string(status) +
         (is_plain ? ": " + std::string(detail::CleanText(first_line).view()) : ".");
}

HttpReply call_server(const Source& source, const HttpCall& call) {
  httplib::Client client = client_for(source);
  const std::chrono::milliseconds allowed = call.timeout + call.expected_wait;
  client.set_connection_timeout(call.timeout);
  client.set_write_timeout(call.timeout);
  client.set_read_timeout(allowed);
  const std::string user = credential_in(call.user_variable);
  const std::string token = credential_in(call.token_variable);
  if (!user.empty()) {
    client.set_basic_auth(user, token);
  } else if (!token.empty()) {
    client.set_bearer_token_auth(token);
  }

  HttpReply reply;
  const auto started = std::chrono::steady_clock::now();
  const auto has_taken = [&](std::chrono::milliseconds span) {
    return std::chrono::steady_clock::now() - started >= span;
  };
  httplib::Request request = request_for(source, call);
  request.content_receiver = [&](const char* bytes, std::size_t size, auto /*offset*/, auto /*length*/) {
    reply.body.append(bytes, size);
    return reply.body.size() <= max_input_bytes && !has_taken(allowed);
  };
  const httplib::Result result = client.send(request);
  if (reply.body.size() > max_input_bytes) throw Failure(source.name, "Its reply is over the limit of 100 MB.");
  if (!result) {
    const auto limit = result.error() == httplib::Error::ConnectionTimeout ? call.timeout : allowed;
    throw Failure(source.name, cause_of(result.error(), has_taken(limit), limit));
  }
  reply.status = result->status;
  if (reply.status == 401) {
    const std::string variable = call.token_variable;
    throw Failure(source.name, token.empty() ? "It wants a token. Set " + variable + '.'
                                             : "It refused the token in " + variable + '.');
  }
  if (result->has_header("Location")) {
    throw Failure(source.name, "It redirects to " +
                                   std::string(detail::CleanText(result->get_header_value("Location")).view()) +
                                   ", which is not followed.");
  }
  return reply;
}

}  // namespace observatory::cli

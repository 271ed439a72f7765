#include "input/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>

#include "base/utf8.h"
#include "format/quantity.h"
#include "http/address.h"
#include "input/dump_file.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

using server_detail::ascii::equals_ignore_case;

/// Without the line end that it has if it came from a file.
std::string credential_in(const char* variable) {
  const char* value = variable == nullptr ? nullptr : std::getenv(variable);
  std::string text = value == nullptr ? "" : value;
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

std::string cleaned(std::string_view text) { return std::string(detail::CleanText(text).view()); }

/// One request and its reply. Threads: one.
class Transfer {
 public:
  Transfer(const Source& source, const HttpCall& call) : call_(call) {
    if (!curl_) throw std::bad_alloc();
    set_address(source);
    set_headers();
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(call.timeout.count()));
    set(CURLOPT_TIMEOUT_MS, static_cast<long>((call.timeout + call.expected_wait).count()));
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, take_body);
    set(CURLOPT_WRITEDATA, &body_);
    if (const char* file = std::getenv("SSL_CERT_FILE"); file != nullptr && *file != '\0') set(CURLOPT_CAINFO, file);
    if (const char* folder = std::getenv("SSL_CERT_DIR"); folder != nullptr && *folder != '\0')
      set(CURLOPT_CAPATH, folder);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  HttpReply run(const std::string& name) {
    const CURLcode result = curl_easy_perform(curl_.get());
    const long status = get<long>(CURLINFO_RESPONSE_CODE);
    if (status == 407 || get<long>(CURLINFO_HTTP_CONNECTCODE) == 407) {
      throw Failure(name, "The proxy wants a password. Name it as http://user:password@host:port.");
    }
    if (result != CURLE_OK) throw Failure(name, cause_of(result));
    if (status == 401) throw Failure(name, advice_on_credentials());
    if (const char* location = get<const char*>(CURLINFO_REDIRECT_URL)) {
      throw Failure(name, "It redirects to " + cleaned(location) + ", which is not followed.");
    }
    return {static_cast<int>(status), std::move(body_)};
  }

 private:
  static CURL* new_handle() noexcept {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    return started == CURLE_OK ? curl_easy_init() : nullptr;
  }

  static std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t size, void* own) noexcept {
    std::string& body = *static_cast<std::string*>(own);
    try {
      return body.append(bytes, size).size() <= max_input_bytes ? size : 0;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  template <class Value>
  void set(CURLoption option, Value value) noexcept {
    curl_easy_setopt(curl_.get(), option, value);
  }

  template <class Value>
  [[nodiscard]] Value get(CURLINFO fact) const noexcept {
    Value value{};
    curl_easy_getinfo(curl_.get(), fact, &value);
    return value;
  }

  [[nodiscard]] std::string encoded_fields() const {
    std::string query;
    for (const auto& [name, value] : call_.fields) {
      const std::unique_ptr<char, void (*)(void*)> escaped(
          curl_easy_escape(curl_.get(), value.c_str(), static_cast<int>(value.size())), curl_free);
      if (!escaped) throw std::bad_alloc();
      query.append(query.empty() ? "" : "&").append(name).append("=").append(escaped.get());
    }
    return query;
  }

  void set_address(const Source& source) {
    constexpr std::string_view unix_scheme = "unix:";
    const bool is_unix = source.origin.starts_with(unix_scheme);
    if (is_unix) set(CURLOPT_UNIX_SOCKET_PATH, source.origin.c_str() + unix_scheme.size());
    std::string url = is_unix ? "http://localhost" : source.origin;
    // A proxy's loopback is another machine's.
    const auto address = server_detail::parse_address(std::string_view(url).substr(url.rfind('/') + 1));
    if (address && server_detail::is_loopback(address->host)) set(CURLOPT_PROXY, "");
    url += source.prefix + call_.route;
    const std::string query = encoded_fields();
    if (call_.as_form) set(CURLOPT_COPYPOSTFIELDS, query.c_str());
    if (!call_.as_form && !query.empty()) url += '?' + query;
    set(CURLOPT_URL, url.c_str());
  }

  void set_headers() {
    for (const auto& [name, value] : call_.headers) {
      curl_slist* list = curl_slist_append(headers_.get(), std::string(name).append(": ").append(value).c_str());
      if (list == nullptr) throw std::bad_alloc();
      if (!headers_) headers_.reset(list);
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (!user_.empty()) {
      set(CURLOPT_USERNAME, user_.c_str());
      set(CURLOPT_PASSWORD, token_.c_str());
    } else if (!token_.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, token_.c_str());
    }
  }

  [[nodiscard]] std::string cause_of(CURLcode error) const {
    const std::string said = cleaned(error_[0] != '\0' ? error_.data() : curl_easy_strerror(error));
    switch (error) {
      case CURLE_OPERATION_TIMEDOUT: {
        const bool has_asked = get<long>(CURLINFO_REQUEST_SIZE) != 0;
        const std::chrono::duration<double, std::nano> limit =
            has_asked ? call_.timeout + call_.expected_wait : call_.timeout;
        return "No answer came within " + detail::scaled_time(limit.count()) + ". --timeout sets the limit.";
      }
      case CURLE_COULDNT_RESOLVE_PROXY:
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_CONNECT:
        return "Cannot connect: nothing listens there, or the name is unknown (" + said + ").";
      case CURLE_PEER_FAILED_VERIFICATION:
        // libcurl has one code for both.
        if (said.find("subject name") != std::string::npos) {
          return "Its certificate is for another name. Use one that the certificate lists.";
        }
        return "Its certificate is not trusted (" + said + "). SSL_CERT_FILE can name its CA.";
      case CURLE_GOT_NOTHING:
      case CURLE_RECV_ERROR:
      case CURLE_PARTIAL_FILE:
        return "The connection ended without a whole HTTP reply.";
      default:
        if (body_.size() > max_input_bytes) return "Its reply is over the limit of 100 MB.";
        return "The request failed: " + said + '.';
    }
  }

  [[nodiscard]] std::string advice_on_credentials() const {
    // Mimir and Cortex answer so.
    if (body_.starts_with("no org id")) return "It wants a tenant. Add --header 'X-Scope-OrgID: NAME'.";
    const auto is_authorization = [](const Header& header) {
      return equals_ignore_case(header.first, "Authorization");
    };
    if (std::ranges::any_of(call_.headers, is_authorization)) return "It refused the Authorization in --header.";
    const std::string token = call_.token_variable;
    if (call_.user_variable != nullptr) {
      const std::string user = call_.user_variable;
      if (!user_.empty()) return "It refused the user in " + user + " or the password in " + token + '.';
      const bool wants_basic = (static_cast<unsigned long>(get<long>(CURLINFO_HTTPAUTH_AVAIL)) & CURLAUTH_BASIC) != 0;
      if (wants_basic) return "It wants a user and a password. Set " + user + " and " + token + '.';
    }
    return (token_.empty() ? "It wants a token. Set " : "It refused the token in ") + token + '.';
  }

  const HttpCall& call_;
  std::string user_ = credential_in(call_.user_variable);
  std::string token_ = credential_in(call_.token_variable);
  std::string body_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{new_handle(), curl_easy_cleanup};
};

}  // namespace

std::string HttpReply::summary() const {
  const std::string_view first_line = std::string_view(body).substr(0, body.find_first_of("\r\n"));
  const bool is_plain = !first_line.empty() && !first_line.starts_with('<');
  return "status " + std::to_string(status) + (is_plain ? ": " + cleaned(first_line) : ".");
}

HttpReply call_server(const Source& source, const HttpCall& call) { return Transfer(source, call).run(source.name); }

}  // namespace observatory::cli

#include "net/connection.h"

#include <algorithm>
#include <array>
#include <utility>

#include "http/date.h"
#include "http/http_error.h"
#include "http/responses.h"

namespace observatory::server_detail {
namespace {

constexpr std::chrono::milliseconds progress_check_interval{250};

Request::End to_end(Address address) { return {std::move(address.host), address.port.value_or(0)}; }

}  // namespace

Connection::Connection(Descriptor socket, Instant now) noexcept : socket_(std::move(socket)), since_(now) {
  tune_connection(socket_, http_limits::kernel_send_bytes);
}

Awaited Connection::awaited() const noexcept {
  if (state_ == State::answering) return Awaited::error;
  return state_ == State::writing ? Awaited::room : Awaited::input;
}

Instant Connection::deadline() const noexcept {
  switch (state_) {
    case State::reading:
      return since_ + http_limits::head_timeout;
    case State::answering:
      return Instant::max();
    case State::writing:
      return checked_ + progress_check_interval;
    case State::idle:
      return since_ + http_limits::idle_timeout;
    case State::lingering:
      return since_ + http_limits::linger_timeout;
    default:
      return since_;
  }
}

std::optional<Request> Connection::advance(bool is_ready, Instant now) {
  const bool pipelined = state_ == State::pipelined;
  if (pipelined) {
    enter(State::reading, now);
  } else if (is_ready && state_ == State::answering) {
    close();
  } else if (is_ready && state_ == State::writing) {
    send(now);
  } else if (is_ready && state_ != State::closed) {
    receive(now);
  }
  if (state_ == State::reading && (pipelined || is_ready)) {
    if (auto request = next_request(now)) return request;
  }
  if (now < deadline() || state_ == State::pipelined) return std::nullopt;
  if (state_ == State::reading) {
    reply(error_response(408, "The request's line and headers took over 5 s to arrive."), now);
  } else if (state_ == State::writing) {
    check_progress(now);
  } else {
    close();
  }
  return std::nullopt;
}

void Connection::receive(Instant now) {
  std::array<char, http_limits::head_bytes> bytes;
  const bool keep = state_ != State::lingering;
  const auto count = receive_bytes(socket_, {bytes.data(), keep ? guard_.room() : bytes.size()});
  if (!count) {
    close();
  } else if (*count > 0 && keep) {
    if (state_ == State::idle) enter(State::reading, now);
    guard_.append({bytes.data(), *count});
  }
}

std::optional<Request> Connection::next_request(Instant now) {
  try {
    auto head = guard_.next();
    if (!head) return std::nullopt;
    head_only_ = head->request.method == "HEAD";
    keep_alive_ = head->keep_alive;
    request_line_ = std::move(head->request_line);
    head->request.client = to_end(peer_address(socket_));
    head->request.server = to_end(own_address(socket_));
    enter(State::answering, now);
    return std::move(head->request);
  } catch (const HttpError&) {
    reply(current_exception_response(), now);
    return std::nullopt;
  }
}

void Connection::reply(Response response, Instant now) {
  // So a client without the token cannot keep a connection.
  if (response.status >= 400) keep_alive_ = false;
  response.headers.emplace_back("Date", http_date(std::chrono::system_clock::now()));
  reply_ = serialize_response(std::exchange(request_line_, {}), std::move(response), keep_alive_);
  if (std::exchange(head_only_, false) || guard_.is_head()) drop_body();
  enter(State::writing, now);
  send(now);
}

void Connection::send(Instant now) noexcept {
  const std::size_t of_head = std::min(sent_bytes_, reply_.head.size());
  const auto count = send_bytes(socket_, std::string_view(reply_.head).substr(of_head),
                                std::string_view(reply_.body).substr(sent_bytes_ - of_head));
  if (!count) return close();
  if (*count == 0) return;
  since_ = checked_ = now;
  sent_bytes_ += *count;
  if (sent_bytes_ < reply_.head.size() + reply_.body.size()) return;

  drop_body();
  if (keep_alive_) {
    enter(guard_.empty() ? State::idle : State::pipelined, now);
  } else {
    end_sending(socket_);
    enter(State::lingering, now);
  }
}

// poll() reports nothing until a good part of the kernel's buffer is free, which a slow reader may take long to do.
void Connection::check_progress(Instant now) noexcept {
  const int before = std::exchange(kernel_bytes_, queued_bytes(socket_));
  checked_ = now;
  if (kernel_bytes_ != before) since_ = now;
  if (now - since_ >= http_limits::write_timeout) close();
}

void Connection::drop_body() noexcept {
  // Assigning an empty string would keep the memory.
  std::string().swap(reply_.body);
  sent_bytes_ = 0;
}

void Connection::close() noexcept {
  socket_.close();
  drop_body();
  state_ = State::closed;
}

void Connection::enter(State state, Instant now) noexcept {
  state_ = state;
  since_ = now;
}

}  // namespace observatory::server_detail

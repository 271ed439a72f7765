#include "service/clients.h"

#include <algorithm>
#include <utility>

#include "routes/responses.h"

namespace observatory::detail {

Clients::Clients(std::shared_ptr<const Site> site, Worker& scrapes, Worker& reports) noexcept
    : site_(std::move(site)), scrapes_(scrapes), reports_(reports) {}

void Clients::admit(Descriptor socket, Instant now) {
  Connection connection(std::move(socket), now);
  if (!make_room_for_connection()) {
    connection.reply(error_response(503, "Too many connections are open."), now);
    if (clients_.size() >= http_limits::connections + http_limits::turned_away) return;
  }
  clients_.push_back({std::move(connection)});
}

bool Clients::make_room_for_connection() noexcept {
  if (clients_.size() < http_limits::connections) return true;
  // A client that has had its reply loses nothing: it connects again when it next wants something.
  const auto idle_since = [](const Client& client) {
    return client.connection.state() == Connection::State::idle ? client.connection.since() : Instant::max();
  };
  const auto longest = std::min_element(clients_.begin(), clients_.end(), [&](const Client& a, const Client& b) {
    return idle_since(a) < idle_since(b);
  });
  if (idle_since(*longest) == Instant::max()) return false;
  clients_.erase(longest);
  return true;
}

Instant Clients::watch(std::vector<pollfd>& entries) const {
  Instant earliest = Instant::max();
  for (const Client& client : clients_) {
    // A client that hangs up gives its window back. Any other may have closed just its sending side.
    const short events = client.has_window() ? short{POLLRDHUP} : client.connection.wanted_events();
    entries.push_back({client.connection.socket(), events, 0});
    earliest = std::min(earliest, client.answer ? client.answer->deadline() : client.connection.deadline());
  }
  return earliest;
}

void Clients::advance(std::span<const pollfd> entries, Instant now) noexcept {
  auto client = clients_.begin();
  for (const pollfd& entry : entries) {
    try {
      advance(*client, entry.revents, now);
    } catch (...) {  // Out of memory.
      client->connection.close();
    }
    ++client;
  }
  clients_.remove_if([](const Client& each) { return each.connection.state() == Connection::State::closed; });
}

void Clients::advance(Client& client, int events, Instant now) {
  if (const auto request = client.connection.advance(events, now)) {
    dispatch(client, *request, now);
  } else if (client.connection.state() != Connection::State::answering) {
    client.answer.reset();
  } else if (auto response = client.answer->advance(now)) {
    client.answer.reset();
    deliver(client, std::move(*response), now);
  }
}

void Clients::dispatch(Client& client, const Request& request, Instant now) {
  const auto exchange = std::make_shared<Exchange>(site_, request);
  const auto windows = [this] {
    return static_cast<std::size_t>(std::count_if(clients_.begin(), clients_.end(), std::mem_fn(&Client::has_window)));
  };
  if (exchange->response()) {
    deliver(client, std::move(*exchange->response()), now);
  } else if (exchange->window().count() != 0 && windows() >= http_limits::windows) {
    deliver(client, error_response(503, "Too many requests with ?seconds are waiting."), now);
  } else {
    client.answer.emplace(exchange, exchange->is_scrape() ? scrapes_ : reports_, now);
  }
}

void Clients::deliver(Client& client, Response response, Instant now) {
  if (client.connection.wants_body() && !make_room_for_reply(response.body.size(), now)) {
    response = error_response(503, "Too many large replies are waiting to be read.");
  }
  client.connection.reply(std::move(response), now);
}

bool Clients::make_room_for_reply(std::size_t bytes, Instant now) noexcept {
  if (bytes <= http_limits::small_reply_bytes) return true;
  std::size_t held = 0;
  for (const Client& client : clients_) held += client.connection.buffered_bytes();
  // One reply may be larger than the cap, or a large program could never be scraped.
  const auto fits = [&] {
    return held <= http_limits::small_reply_bytes || held + bytes <= http_limits::buffered_bytes;
  };
  for (Client& client : clients_) {
    Connection& connection = client.connection;
    if (fits()) break;
    if (connection.buffered_bytes() == 0 || now - connection.since() < http_limits::stalled_time) continue;
    held -= connection.buffered_bytes();
    connection.close();
  }
  return fits();
}

}  // namespace observatory::detail

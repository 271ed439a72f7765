#include "service/clients.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "http/responses.h"

namespace observatory::server_detail {

Clients::Clients(std::shared_ptr<const RouteContext> context, Worker& scrapes, Worker& reports) noexcept
    : context_(std::move(context)), scrapes_(scrapes), reports_(reports) {}

void Clients::admit(Descriptor socket, Instant now) {
  clients_.push_back({Connection(std::move(socket), now)});
  if (clients_.size() > http_limits::connections) evict_one(now);
}

void Clients::evict_one(Instant now) {
  const auto rejected =
      static_cast<std::size_t>(std::count_if(clients_.begin(), clients_.end(), std::mem_fn(&Client::rejected)));
  if (clients_.size() - rejected <= http_limits::connections) return;
  // Evicts the connection with the least work to lose, oldest first: the new one, if all others are being answered.
  using State = Connection::State;
  const auto eviction_order = [](const Client& client) {
    constexpr std::array order{State::idle, State::lingering, State::reading};
    const auto* rank = client.rejected ? order.end() : std::find(order.begin(), order.end(), client.connection.state());
    return std::pair(rank - order.begin(), client.connection.since());
  };
  const auto chosen = std::min_element(clients_.begin(), clients_.end(), [&](const Client& a, const Client& b) {
    return eviction_order(a) < eviction_order(b);
  });
  if (chosen->connection.state() == State::reading) {
    chosen->rejected = true;
    chosen->connection.reply(error_response(503, "Too many connections are open."), now);
  }
  if (!chosen->rejected || rejected >= http_limits::rejected) clients_.erase(chosen);
}

Instant Clients::watch(std::vector<PolledSocket>& entries) const {
  Instant earliest = Instant::max();
  for (const Client& client : clients_) {
    // Hanging up cancels a ?seconds request. Other clients may half-close and still await their reply.
    entries.push_back(
        {client.connection.socket(), client.has_window() ? Awaited::hang_up : client.connection.awaited()});
    earliest = std::min(earliest, client.pending ? client.pending->deadline() : client.connection.deadline());
  }
  return earliest;
}

void Clients::advance(std::span<const PolledSocket> entries, Instant now) noexcept {
  auto client = clients_.begin();
  for (const PolledSocket& entry : entries) {
    try {
      advance(*client, entry.is_ready, now);
    } catch (...) {  // Out of memory.
      client->connection.close();
    }
    ++client;
  }
  clients_.remove_if([](const Client& each) { return each.connection.state() == Connection::State::closed; });
}

void Clients::advance(Client& client, bool is_ready, Instant now) {
  if (const auto request = client.connection.advance(is_ready, now)) {
    dispatch(client, *request, now);
  } else if (client.connection.state() != Connection::State::answering) {
    client.pending.reset();
  } else if (auto response = client.pending->advance(now)) {
    client.pending.reset();
    deliver(client, std::move(*response), now);
  }
}

void Clients::dispatch(Client& client, const Request& request, Instant now) {
  const auto exchange = std::make_shared<Exchange>(context_, request);
  client.scraping = exchange->is_scrape();
  if (exchange->is_health_check()) client.connection.close_after_reply();  // It needs no token.
  const auto windows = [this] {
    return static_cast<std::size_t>(std::count_if(clients_.begin(), clients_.end(), std::mem_fn(&Client::has_window)));
  };
  if (exchange->response()) {
    deliver(client, std::move(*exchange->response()), now);
  } else if (exchange->window().count() != 0 && windows() >= http_limits::windows) {
    deliver(client, error_response(503, "Too many requests with ?seconds are waiting."), now);
  } else {
    client.pending.emplace(exchange, client.scraping ? scrapes_ : reports_, now);
  }
}

void Clients::deliver(Client& client, Response response, Instant now) {
  if (*context_->stopped) return client.connection.close();  // The reply may lack the host's collectables.
  if (client.connection.wants_body() && !make_room_for_reply(response.body.size(), client.scraping, now)) {
    response = error_response(503, "Too many large replies are waiting to be read.");
  }
  client.connection.reply(std::move(response), now);
}

bool Clients::make_room_for_reply(std::size_t bytes, bool for_scrape, Instant now) noexcept {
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
    const bool evictable = (for_scrape && !client.scraping) || now - connection.since() >= http_limits::stall_timeout;
    if (connection.buffered_bytes() == 0 || !evictable) continue;
    held -= connection.buffered_bytes();
    connection.close();
  }
  return fits();
}

}  // namespace observatory::server_detail

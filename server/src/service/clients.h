#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "net/connection.h"
#include "routes/context.h"
#include "service/pending_response.h"
#include "service/worker.h"

namespace observatory::server_detail {

/// The open connections, and the caps on what they hold together. Threads: the I/O thread.
class Clients {
 public:
  /// Scrapes have a worker to themselves, so they never queue behind reports.
  Clients(std::shared_ptr<const RouteContext> context, Worker& scrapes, Worker& reports) noexcept;

  void admit(Descriptor socket, Instant now);

  /// Appends an entry for each client, and returns the earliest of their deadlines.
  Instant watch(std::vector<PolledSocket>& entries) const;

  /// `entries` are those from watch(), as poll_sockets() left them.
  void advance(std::span<const PolledSocket> entries, Instant now) noexcept;

  void close_all() noexcept { clients_.clear(); }

 private:
  struct Client {
    Connection connection;
    std::optional<PendingResponse> pending{};
    bool scraping = false;  ///< Its latest request was for /metrics.
    bool rejected = false;  ///< It has had its 503, and no longer counts towards the cap.

    [[nodiscard]] bool has_window() const noexcept { return pending && pending->has_window(); }
  };

  void advance(Client& client, bool is_ready, Instant now);
  void dispatch(Client& client, const Request& request, Instant now);
  void deliver(Client& client, Response response, Instant now);
  void evict_one(Instant now);
  bool make_room_for_reply(std::size_t bytes, bool for_scrape, Instant now) noexcept;

  std::shared_ptr<const RouteContext> context_;
  Worker& scrapes_;
  Worker& reports_;
  std::list<Client> clients_;
};

}  // namespace observatory::server_detail

#include "process/descriptor.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "process/fork.h"

namespace observatory::server_detail {
namespace {

/// A host that has closed its standard streams may still print, and that must not reach a client.
int above_standard_streams(int number) noexcept {
  if (number < 0 || number > STDERR_FILENO) return number;
  const int moved = ::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int error = errno;
  ::close(number);
  errno = error;
  return moved;
}

}  // namespace

template <class Open>
Descriptor Descriptor::open_with(Open open) {
  auto entry = std::make_unique<Entry>();
  Descriptor opened;
  int error = 0;
  {
    const ForkLock fork_lock;
    entry->number = above_standard_streams(open());
    error = errno;
    if (entry->number >= 0) {
      entry->next = std::exchange(first_, entry.get());
      if (entry->next != nullptr) entry->next->previous = entry.get();
      opened.entry_.reset(entry.release());
    }
  }
  entry.reset();
  errno = error;
  return opened;
}

Descriptor Descriptor::stream_socket(int family) {
  return open_with([&] { return ::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); });
}

Descriptor Descriptor::accepted_from(const Descriptor& listener) {
  return open_with([&] { return ::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); });
}

Descriptor Descriptor::event() {
  return open_with([] { return ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); });
}

void Descriptor::close_all_in_child() noexcept {
  for (Entry* entry = first_; entry != nullptr; entry = entry->next) {
    if (entry->number >= 0) ::close(entry->number.exchange(-1));
  }
}

void Descriptor::release() noexcept {
  const ForkLock fork_lock;
  if (entry_) entry_->number = -1;
}

void Descriptor::Closer::operator()(Entry* entry) const noexcept {
  const std::unique_ptr<Entry> freed_after_unlocking(entry);
  const ForkLock fork_lock;
  (entry->previous != nullptr ? entry->previous->next : first_) = entry->next;
  if (entry->next != nullptr) entry->next->previous = entry->previous;
  if (entry->number >= 0) ::close(entry->number);
}

}  // namespace observatory::server_detail

#include "platform/descriptor.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "platform/fork.h"

namespace observatory::server_detail {
namespace {

constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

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

template <std::size_t count, class Open>
std::array<Descriptor, count> Descriptor::open_with(Open open) {
  std::array<std::unique_ptr<Entry>, count> entries;
  for (auto& entry : entries) entry = std::make_unique<Entry>();
  std::array<Descriptor, count> opened;
  int error = 0;
  {
    const ForkLock fork_lock;
    const std::array<int, count> numbers = open();
    for (std::size_t i = 0; i < count; ++i) {
      const int number = above_standard_streams(numbers[i]);
      struct stat file {};
      if (number < 0 || ::fstat(number, &file) != 0) {
        error = errno;
        if (number >= 0) ::close(number);
        continue;
      }
      Entry* entry = entries[i].release();
      entry->number = number;
      entry->device = file.st_dev;
      entry->inode = file.st_ino;
      entry->next = std::exchange(first_, entry);
      if (entry->next != nullptr) entry->next->previous = entry;
      opened[i].entry_.reset(entry);
    }
  }
  entries = {};
  if (error != 0) opened = {};
  errno = error;
  return opened;
}

Descriptor Descriptor::new_socket(int family, int type, int protocol) {
  return std::move(open_with<1>([&] { return std::array{::socket(family, type | socket_flags, protocol)}; })[0]);
}

Descriptor Descriptor::accepted_from(const Descriptor& listener) {
  return std::move(
      open_with<1>([&] { return std::array{::accept4(listener.get(), nullptr, nullptr, socket_flags)}; })[0]);
}

std::array<Descriptor, 2> Descriptor::socket_pair() {
  return open_with<2>([] {
    std::array numbers{-1, -1};
    const bool made = ::socketpair(AF_UNIX, SOCK_STREAM | socket_flags, 0, numbers.data()) == 0;
    return made ? numbers : std::array{-1, -1};
  });
}

void Descriptor::close_all_in_child() noexcept {
  const int error = errno;
  for (Entry* entry = first_; entry != nullptr; entry = entry->next) {
    if (entry->checked_number() >= 0) ::close(entry->number.exchange(-1));
    entry->inherited = true;
  }
  errno = error;
}

bool Descriptor::was_inherited(std::size_t tag) noexcept {
  const ForkLock fork_lock;
  const Entry* entry = first_;
  while (entry != nullptr && !(entry->inherited && entry->tag == tag)) entry = entry->next;
  return entry != nullptr;
}

int Descriptor::Entry::checked_number() noexcept {
  const int known = number;
  if (known < 0) return -1;
  struct stat file {};
  if (::fstat(known, &file) == 0 && file.st_dev == device && file.st_ino == inode) return known;
  return number = -1;
}

void Descriptor::Closer::operator()(Entry* entry) const noexcept {
  const int error = errno;
  {
    const ForkLock fork_lock;
    (entry->previous != nullptr ? entry->previous->next : first_) = entry->next;
    if (entry->next != nullptr) entry->next->previous = entry->previous;
    if (entry->checked_number() >= 0) ::close(entry->number);
  }
  delete entry;
  errno = error;
}

}  // namespace observatory::server_detail

#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace observatory::server_detail {

/// Owns a non-blocking socket that neither a child of fork() nor a program run by exec() keeps. A child that kept one
/// would hold the port, or a client's connection, for as long as it lived. The host may close it and reuse its number,
/// so it is known by its inode, which every socket has to itself.
/// Threads: one at a time, but any may call get().
class Descriptor {
 public:
  /// Each of these gives empty descriptors, with errno set, if the system call fails.
  static Descriptor new_socket(int family, int type, int protocol = 0);
  static Descriptor accepted_from(const Descriptor& listener);
  static std::array<Descriptor, 2> socket_pair();

  /// Only the fork handler may call this.
  static void close_all_in_child() noexcept;

  /// Whether an ancestor of this process had a socket with that tag open when it forked.
  static bool was_inherited(std::size_t tag) noexcept;
  void set_tag(std::size_t tag) noexcept { entry_->tag = tag; }

  explicit operator bool() const noexcept { return entry_ != nullptr; }
  /// Negative when empty, and from the moment that the number is found to be no longer this socket's.
  [[nodiscard]] int get() const noexcept { return entry_ ? entry_->checked_number() : -1; }
  /// As of the last get(). Only for poll(), which does no harm to a descriptor of the host's.
  [[nodiscard]] int unchecked() const noexcept { return entry_ ? entry_->number.load() : -1; }
  /// Leaves errno alone, as the destructor does.
  void close() noexcept { entry_.reset(); }

 private:
  struct Entry {
    std::atomic<int> number{-1};
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::atomic<std::size_t> tag{0};
    bool inherited = false;
    Entry* previous = nullptr;
    Entry* next = nullptr;

    int checked_number() noexcept;
  };
  struct Closer {
    void operator()(Entry* entry) const noexcept;
  };

  template <std::size_t count, class Open>
  static std::array<Descriptor, count> open_with(Open open);

  static inline Entry* first_ = nullptr;  ///< Heads the list of open descriptors. Guarded by ForkLock.
  std::unique_ptr<Entry, Closer> entry_;
};

}  // namespace observatory::server_detail

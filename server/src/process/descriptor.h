#pragma once

#include <atomic>
#include <memory>

namespace observatory::server_detail {

/// Owns a non-blocking file descriptor that neither a child of fork() nor a program run by exec() keeps. A child
/// that kept one would hold the port, or a client's connection, for as long as it lived.
/// Threads: one at a time, but any may call get(), also during release().
class Descriptor {
 public:
  /// Each of these gives an empty descriptor, with errno set, if the system call fails.
  static Descriptor stream_socket(int family);
  static Descriptor accepted_from(const Descriptor& listener);
  static Descriptor event();

  /// Only the fork handler may call this.
  static void close_all_in_child() noexcept;

  explicit operator bool() const noexcept { return entry_ != nullptr; }
  /// Negative when empty, which poll() skips.
  [[nodiscard]] int get() const noexcept { return entry_ ? entry_->number.load() : -1; }
  void close() noexcept { entry_.reset(); }
  /// Gives up the number without closing it: the host has closed it, and may have reused it.
  void release() noexcept;

 private:
  struct Entry {
    std::atomic<int> number{-1};
    Entry* previous = nullptr;
    Entry* next = nullptr;
  };
  struct Closer {
    void operator()(Entry* entry) const noexcept;
  };

  template <class Open>
  static Descriptor open_with(Open open);

  static inline Entry* first_ = nullptr;  ///< Heads the list of open descriptors. Guarded by ForkLock.
  std::unique_ptr<Entry, Closer> entry_;
};

}  // namespace observatory::server_detail

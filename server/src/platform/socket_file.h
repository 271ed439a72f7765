#pragma once

#include <cstdint>
#include <string>

#include "platform/descriptor.h"

namespace observatory::server_detail {

/// The name of a Unix socket in the file system. Threads: one at a time.
class SocketFile {
 public:
  /// Throws std::runtime_error, worded for the user.
  explicit SocketFile(const std::string& path);

  /// It stays right when the host changes its working folder.
  [[nodiscard]] const std::string& absolute_path() const noexcept { return absolute_path_; }

  /// Makes the file, for its owner alone, in place of a socket that nobody listens on. Empty, with errno set, if it
  /// cannot: EADDRINUSE for a live socket, and EEXIST for a file of another kind.
  Descriptor listen();

  /// Does nothing unless the file is still the one that listen() made.
  void remove() noexcept;

 private:
  std::string path_;
  std::string absolute_path_;
  std::uint64_t device_ = 0;
  std::uint64_t inode_ = 0;  ///< Zero while there is no file to remove.
};

}  // namespace observatory::server_detail

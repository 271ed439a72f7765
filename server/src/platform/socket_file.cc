#include "platform/socket_file.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <stdexcept>

#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr std::size_t max_socket_path_bytes = sizeof(sockaddr_un::sun_path) - 1;

bool is_stale(const sockaddr_un& name) {
  const Descriptor probe = Descriptor::new_socket(AF_UNIX, SOCK_STREAM);
  return probe && ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0 &&
         (errno == ECONNREFUSED || errno == ENOENT);
}

}  // namespace

SocketFile::SocketFile(const std::string& path) : path_(path), absolute_path_(path) {
  if (path.empty() || path.size() > max_socket_path_bytes || path.find('\0') != std::string::npos) {
    throw std::runtime_error("The path after \"unix:\" is " + ascii::quoted(path) + ". It must have 1 to " +
                             std::to_string(max_socket_path_bytes) + " bytes.");
  }
  if (std::array<char, PATH_MAX> folder{};
      !path.starts_with('/') && ::getcwd(folder.data(), folder.size()) != nullptr) {
    absolute_path_ = folder.data() + std::string(folder[1] == '\0' ? "" : "/") + path;
  }
}

Descriptor SocketFile::listen() {
  Descriptor socket = Descriptor::new_socket(AF_UNIX, SOCK_STREAM);
  if (!socket) return {};
  sockaddr_un name{AF_UNIX, {}};
  path_.copy(name.sun_path, path_.size());
  struct stat file {};
  if (::lstat(name.sun_path, &file) == 0) {
    if (!S_ISSOCK(file.st_mode) || !is_stale(name)) {
      errno = S_ISSOCK(file.st_mode) ? EADDRINUSE : EEXIST;
      return {};
    }
    if (::unlink(name.sun_path) != 0 && errno != ENOENT) return {};
  }
  // The file takes the socket's mode, so it is never open to others, and the host's umask need not change.
  if (::fchmod(socket.get(), S_IRUSR | S_IWUSR) != 0 ||
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0 ||
      ::lstat(name.sun_path, &file) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return {};
  }
  device_ = file.st_dev;
  inode_ = file.st_ino;
  return socket;
}

void SocketFile::remove() noexcept {
  struct stat file {};
  if (inode_ != 0 && ::lstat(absolute_path_.c_str(), &file) == 0 && file.st_dev == device_ && file.st_ino == inode_) {
    ::unlink(absolute_path_.c_str());
  }
  inode_ = 0;
}

}  // namespace observatory::server_detail

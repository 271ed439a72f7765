#include "net/socket_file.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <stdexcept>

#include "text/ascii.h"

namespace observatory::server_detail {

SocketFile::SocketFile(const std::string& path) : absolute_path_(path) {
  if (path.empty() || path.size() >= sizeof name_.sun_path || path.find('\0') != std::string::npos) {
    throw std::runtime_error("The path after \"unix:\" is " + ascii::quoted(path) + ". It must have 1 to " +
                             std::to_string(sizeof name_.sun_path - 1) + " bytes.");
  }
  name_.sun_family = AF_UNIX;
  path.copy(name_.sun_path, path.size());
  if (std::array<char, PATH_MAX> folder{};
      !path.starts_with('/') && ::getcwd(folder.data(), folder.size()) != nullptr) {
    absolute_path_ = folder.data() + std::string(folder[1] == '\0' ? "" : "/") + path;
  }
}

bool SocketFile::bind(const Descriptor& socket) {
  struct stat file {};
  if (::lstat(name_.sun_path, &file) == 0) {
    if (!S_ISSOCK(file.st_mode) || !is_stale()) {
      errno = S_ISSOCK(file.st_mode) ? EADDRINUSE : EEXIST;
      return false;
    }
    if (::unlink(name_.sun_path) != 0 && errno != ENOENT) return false;
  }
  // The file takes the socket's mode, so it is never open to others, and the host's umask need not change.
  if (::fchmod(socket.get(), S_IRUSR | S_IWUSR) != 0 ||
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&name_), sizeof name_) != 0 ||
      ::lstat(name_.sun_path, &file) != 0) {
    return false;
  }
  device_ = file.st_dev;
  inode_ = file.st_ino;
  return true;
}

bool SocketFile::is_stale() const {
  const Descriptor probe = Descriptor::stream_socket(AF_UNIX);
  return probe && ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&name_), sizeof name_) != 0 &&
         (errno == ECONNREFUSED || errno == ENOENT);
}

void SocketFile::remove() noexcept {
  struct stat file {};
  if (inode_ != 0 && ::lstat(absolute_path_.c_str(), &file) == 0 && file.st_dev == device_ && file.st_ino == inode_) {
    ::unlink(absolute_path_.c_str());
  }
  inode_ = 0;
}

}  // namespace observatory::server_detail

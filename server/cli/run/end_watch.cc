#include "run/end_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "input/box_file.h"

namespace observatory::cli {

// A file is closed for good when its last mapping goes.
EndWatch::EndWatch(std::string folder)
    : folder_(std::move(folder)),
      events_(inotify_init1(IN_CLOEXEC)),
      watch_(inotify_add_watch(events_, folder_.c_str(), IN_CLOSE_WRITE)) {}

EndWatch::~EndWatch() {
  stop();
  close(events_);
}

void EndWatch::start() {
  if (watch_ >= 0) thread_ = std::thread([this] { watch(); });
}

std::map<std::string, Moment> EndWatch::stop() {
  inotify_rm_watch(events_, watch_);
  if (thread_.joinable()) thread_.join();
  return std::move(ends_);
}

void EndWatch::watch() {
  alignas(inotify_event) std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(events_, buffer.data(), buffer.size())) > 0 || errno == EINTR;) {
    const Moment now = Moment::now();
    for (const char* next = buffer.data(); next - buffer.data() < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(next);
      const std::string name = event.len == 0 ? "" : next + sizeof event;
      next += sizeof event + event.len;
      // The watch has been removed. If the queue was full, that event is lost, and a later end would never come.
      if ((event.mask & (IN_IGNORED | IN_Q_OVERFLOW)) != 0) return;
      if (is_box_name(name) && !remove_box_if_blank(folder_ + '/' + name)) ends_[name] = now;
    }
  }
}

}  // namespace observatory::cli

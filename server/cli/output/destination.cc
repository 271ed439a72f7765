#include "output/destination.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "format/format_names.h"
#include "http/gzip.h"
#include "platform/output_file.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

constexpr std::string_view gzip_extension = ".gz";

}  // namespace

Destination::Destination(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {
  if (path_ == "-") {
    path_.clear();
    descriptor_ = STDOUT_FILENO;
  }
  if (path_.empty()) return;
  std::error_code absent;
  const auto status = std::filesystem::status(path_, absent);
  if (std::filesystem::is_directory(status)) throw Failure("cannot write " + path_, error_text(EISDIR));
  if (std::filesystem::exists(status)) return;
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path() / ".";
  if (access(folder.c_str(), W_OK) != 0) throw Failure("cannot write " + path_, error_text(errno));
}

std::string Destination::implied_format() const {
  std::string_view path = path_;
  if (path.ends_with(gzip_extension)) path.remove_suffix(gzip_extension.size());
  std::string extension(detail::extension_of(path));
  std::ranges::transform(extension, extension.begin(), server_detail::ascii::lower);
  if (extension == "htm") return "html";
  return extension == "md" ? "markdown" : extension;
}

bool Destination::is_terminal() const noexcept { return path_.empty() && isatty(descriptor_) != 0; }

bool Destination::remove_older() const {
  std::error_code error;
  if (detail::names_a_descriptor(path_) || !std::filesystem::is_regular_file(path_, error)) return false;
  return std::filesystem::remove(path_, error);
}

void Destination::write(std::string_view text) const {
  if (path_.empty()) {
    // A reader such as `head` may have seen enough.
    const int error = detail::write_quietly(descriptor_, text);
    if (error != 0 && error != EPIPE) throw Failure("cannot write the report", error_text(error));
    return;
  }
  const std::string absolute = std::filesystem::absolute(path_);
  const int error = path_.ends_with(gzip_extension) ? detail::replace_file(absolute, server_detail::gzip_compress(text))
                                                    : detail::replace_file(absolute, text);
  if (error != 0) throw Failure("cannot write " + path_, error_text(error));
}

}  // namespace observatory::cli

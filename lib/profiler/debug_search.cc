#include "debug_search.h"

#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <utility>

namespace observatory::detail {
namespace {

using AllocatedText = std::unique_ptr<char, decltype(&std::free)>;

std::string real_path_of(const std::string& path) {
  const AllocatedText real(realpath(path.c_str(), nullptr), std::free);
  return real == nullptr ? path : real.get();
}

/// Empty if there is none. Given a build ID, libdw would go on to ask the servers in DEBUGINFOD_URLS. So it is asked
/// about a module of which it knows nothing.
std::string search(std::string place, const std::string& module, const DebugLink& link) {
  char* places = place.data();
  Dwfl_Callbacks callbacks{};
  callbacks.debuginfo_path = &places;
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
  if (session == nullptr) return {};
  char* path = nullptr;
  const int descriptor = dwfl_standard_find_debuginfo(dwfl_report_module(session.get(), "", 0, 1), nullptr, "", 0,
                                                      module.c_str(), link.name.c_str(), link.checksum, &path);
  if (descriptor < 0) return {};
  close(descriptor);
  return AllocatedText(path, std::free).get();
}

}  // namespace

std::string debug_path_of(std::string_view build_id) {
  if (build_id.empty()) return {};
  std::string path = std::string(system_debug_folder) + "/.build-id/";
  for (std::size_t i = 0; i < build_id.size(); ++i) {
    const auto byte = static_cast<unsigned char>(build_id[i]);
    path += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    if (i == 0) path += '/';
  }
  return path.append(".debug");
}

std::vector<std::string> find_linked_files(const std::string& module, const DebugLink& link) {
  std::vector<std::string> found;
  if (link.name.empty()) return found;
  const std::string real_module = real_path_of(module);
  for (const char* place : {"", ".debug", system_debug_folder}) {
    std::string path = search(place, real_module, link);
    if (!path.empty() && path != real_module) found.push_back(std::move(path));
  }
  return found;
}

std::string path_beside(const std::string& file, const char* name) {
  if (*name == '/') return name;
  const std::string real_file = real_path_of(file);
  return real_file.substr(0, real_file.rfind('/') + 1) + name;
}

}  // namespace observatory::detail

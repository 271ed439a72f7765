#include "platform/httplib_conflict.h"

#ifdef OBSERVATORY_HTTPLIB_SHARED_FILE

#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace observatory::server_detail {

// The deleting destructors of cpp-httplib's server, client and socket stream. Any copy that is used at all defines one,
// under the same name in every version. These references are bound as the server's calls to cpp-httplib are.
[[gnu::weak, gnu::visibility("default")]] void delete_httplib_server() asm("_ZN7httplib6ServerD0Ev");
[[gnu::weak, gnu::visibility("default")]] void delete_httplib_client() asm("_ZN7httplib10ClientImplD0Ev");
[[gnu::weak, gnu::visibility("default")]] void delete_httplib_stream() asm("_ZN7httplib6detail12SocketStreamD0Ev");

void check_httplib_conflict() {
  constexpr std::string_view built_on = OBSERVATORY_HTTPLIB_SHARED_FILE;
  for (void (*function)() : {delete_httplib_server, delete_httplib_client, delete_httplib_stream}) {
    Dl_info found{};
    if (function == nullptr || ::dladdr(reinterpret_cast<void*>(function), &found) == 0) continue;
    const std::string_view path = found.dli_fname;
    // The file may have been loaded under a name with more or fewer parts of its version.
    const std::string file = std::string(path.substr(path.rfind('/') + 1)) + '.';
    const std::string wanted = std::string(built_on) + '.';
    if (file.starts_with(wanted) || wanted.starts_with(file)) continue;
    throw std::runtime_error(
        "Cannot start the server: Observatory was built on " + std::string(built_on) + ", and " + std::string(path) +
        " has another copy of cpp-httplib, whose functions would replace its own. Build Observatory as a subproject or "
        "with -DOBSERVATORY_HTTPLIB_INCLUDE_DIR=<folder of a header-only httplib.h>, or mount observatory::handle() in "
        "your own server.");
  }
}

}  // namespace observatory::server_detail

#else

// A header-only copy is in a private namespace, and a static one or a parent project's is the program's only copy.
void observatory::server_detail::check_httplib_conflict() {}

#endif

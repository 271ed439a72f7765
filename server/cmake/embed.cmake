# Writes OUTPUT, a C++ file that defines page_file() over the files under FOLDER. Run with cmake -P.
# One more file, modules.txt, has every script after a form feed and a line with its path. See web/src/main.js.
file(GLOB_RECURSE files RELATIVE "${FOLDER}" "${FOLDER}/*")
set(scripts ${files})
list(FILTER scripts INCLUDE REGEX "\\.js$")
list(FILTER files EXCLUDE REGEX "\\.js$")

set(all "")
set(lookups "")

# Defines `path` as the bytes of `all` from the hexadecimal digit `start` on.
macro(define path start)
  string(LENGTH "${all}" end)
  math(EXPR offset "${start} / 2")
  math(EXPR size "(${end} - ${start}) / 2")
  string(APPEND lookups "  if (path == \"${path}\") return std::string_view(all + ${offset}, ${size});\n")
endmacro()

macro(embed path)
  string(LENGTH "${all}" start)
  file(READ "${FOLDER}/${path}" hex HEX)
  string(APPEND all "${hex}")
  define("${path}" ${start})
endmacro()

foreach(file IN LISTS scripts)
  string(HEX "${file}\n" heading)
  string(APPEND all "0c${heading}")
  embed("${file}")
endforeach()
define(modules.txt 0)
foreach(file IN LISTS files)
  embed("${file}")
endforeach()
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${all}")

file(WRITE "${OUTPUT}" "// Generated from the page's files.
#include \"routes/page.h\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

// NOLINTBEGIN
std::optional<std::string_view> observatory::server_detail::page_file(std::string_view path) {
  const char* const all = \"${bytes}\";
${lookups}  return std::nullopt;
}
// NOLINTEND
")

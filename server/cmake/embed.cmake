# Writes OUTPUT, a C++ file that defines page_file() over the files under FOLDER. Run with cmake -P.
file(GLOB_RECURSE files RELATIVE "${FOLDER}" "${FOLDER}/*")
set(lookups "")
foreach(file IN LISTS files)
  file(READ "${FOLDER}/${file}" hex HEX)
  string(LENGTH "${hex}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND lookups "  if (path == \"${file}\") return std::string_view(\"${bytes}\", ${size});\n")
endforeach()

file(WRITE "${OUTPUT}" "// Generated from the page's files.
#include \"routes/page.h\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

// NOLINTBEGIN
std::optional<std::string_view> observatory::server_detail::page_file([[maybe_unused]] std::string_view path) {
${lookups}  return std::nullopt;
}
// NOLINTEND
")

# Writes OUTPUT, a C++ file that defines page_file() over the files under FOLDER. Run with cmake -P.
# It leaves out indentation, and the scripts' JSDoc and whole-line comments. A test checks that no token changes.
file(GLOB_RECURSE files RELATIVE "${FOLDER}" "${FOLDER}/*")
set(lookups "")
foreach(file IN LISTS files)
  file(READ "${FOLDER}/${file}" text)
  string(REGEX REPLACE "\n +" "\n" text "\n${text}")
  if(file MATCHES "\\.js$")
    string(REGEX REPLACE "/\\*\\*[^*]*\\*+([^/*][^*]*\\*+)*/ ?" "" text "${text}")
    string(REGEX REPLACE "\n//[^\n]*" "" text "${text}")
  endif()
  string(REGEX REPLACE "\n+" "\n" text "${text}")
  string(SUBSTRING "${text}" 1 -1 text)
  string(LENGTH "${text}" size)
  string(HEX "${text}" hex)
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

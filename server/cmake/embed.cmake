# Writes OUTPUT, a C++ file that defines page_file() over the page in FOLDER. Run with cmake -P.
# The modules are joined into main.js, since one file compresses better. They lose their import statements, and
# the comments that have lines to themselves.
cmake_minimum_required(VERSION 3.21)

# Appends the module at `path` to `script`, after those that it imports, unless it is among `joined`.
function(join_module path)
  if(path IN_LIST joined)
    return()
  endif()
  list(APPEND joined "${path}")
  file(READ "${FOLDER}/${path}" text)
  cmake_path(GET path PARENT_PATH parent)
  while(text MATCHES "(^|\n)(import {[^}]*} from '(\\.[^']+)';\n)")
    string(REPLACE "${CMAKE_MATCH_2}" "" text "${text}")
    cmake_path(APPEND parent "${CMAKE_MATCH_3}" OUTPUT_VARIABLE imported)
    cmake_path(NORMAL_PATH imported)
    join_module("${imported}")
  endwhile()
  string(REGEX REPLACE "\n *(//[^\n]*|/\\*\\*([^*]|\\*[^/])*\\*/ *\n)" "\n" text "\n${text}")
  set(script "${script}${text}" PARENT_SCOPE)
  set(joined "${joined}" PARENT_SCOPE)
endfunction()

function(add_lookup condition text)
  string(LENGTH "${text}" size)
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  set(lookups "${lookups}  if (${condition}) return std::string_view(\"${bytes}\", ${size});\n" PARENT_SCOPE)
endfunction()

join_module(main.js)
if(script MATCHES "</[Ss][Cc][Rr][Ii][Pp][Tt]|<!--")
  message(FATAL_ERROR "The page's script has \"${CMAKE_MATCH_0}\", so a saved page could not hold it inline.")
endif()

# The page names each file by its content too, so that a browser may keep it.
file(READ "${FOLDER}/index.html" page)
file(GLOB styles RELATIVE "${FOLDER}" "${FOLDER}/style/*.css")
foreach(file IN ITEMS main.js ${styles})
  set(text "${script}")
  if(file IN_LIST styles)
    file(READ "${FOLDER}/${file}" text)
  endif()
  string(SHA256 hash "${text}")
  string(SUBSTRING "${hash}" 0 12 hash)
  string(REPLACE "/assets/${file}" "/assets/hashed/${hash}/${file}" page "${page}")
  add_lookup("path == \"${file}\" || path == \"hashed/${hash}/${file}\"" "${text}")
endforeach()
add_lookup("path == \"index.html\"" "${page}")

file(WRITE "${OUTPUT}" "// Generated from the page's files.
#include \"routes/page.h\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

// NOLINTBEGIN
std::optional<std::string_view> observatory::server_detail::page_file(std::string_view path) {
${lookups}  return std::nullopt;
}
// NOLINTEND
")

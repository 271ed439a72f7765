if(NOT TARGET observatory::server OR NOT OBSERVATORY_ENABLED)
  return()
endif()

add_executable(web_host host.cc)
observatory_target(web_host)
target_link_libraries(web_host PRIVATE observatory::server)
set_target_properties(web_host PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})

# *.test.mjs need Node alone; *.e2e.mjs also Chromium and web/node_modules. Neither gains from a sanitizer.
file(GLOB scripts CONFIGURE_DEPENDS *.test.mjs *.e2e.mjs)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME Web.${name} COMMAND node ${script})
  set_tests_properties(Web.${name} PROPERTIES LABELS e2e TIMEOUT 600 ENVIRONMENT WEB_HOST=$<TARGET_FILE:web_host>)
endforeach()

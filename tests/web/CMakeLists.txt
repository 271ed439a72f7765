if(NOT TARGET observatory::server OR NOT OBSERVATORY_ENABLED)
  return()
endif()

foreach(program host vectors)
  add_executable(web_${program} ${program}.cc)
  observatory_target(web_${program})
  set_target_properties(web_${program} PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})
endforeach()
target_link_libraries(web_host PRIVATE observatory::server)
target_include_directories(web_host PRIVATE ${PROJECT_SOURCE_DIR}/server/src)
target_link_libraries(web_vectors PRIVATE observatory::core)

# *.test.mjs need Node alone; the other two also a browser and web/node_modules. None gains from a sanitizer.
file(GLOB scripts CONFIGURE_DEPENDS *.test.mjs chromium.mjs firefox.mjs)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME Web.${name} COMMAND node ${script})
  set_tests_properties(Web.${name} PROPERTIES LABELS e2e TIMEOUT 1500
    ENVIRONMENT "WEB_HOST=$<TARGET_FILE:web_host>;WEB_VECTORS=$<TARGET_FILE:web_vectors>")
endforeach()
set_tests_properties(Web.chromium PROPERTIES COST 1000)  # The longest test starts first.

if(NOT TARGET observatory_command OR NOT OBSERVATORY_ENABLED)
  return()
endif()

foreach(program host vectors)
  add_executable(web_${program} ${program}.cc)
  observatory_target(web_${program})
  set_target_properties(web_${program} PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})
endforeach()
target_link_libraries(web_host PRIVATE observatory::server)
target_include_directories(web_host PRIVATE ${PROJECT_SOURCE_DIR}/server/src)
set(snapshot _ZN11observatory8snapshotERKNS_15SnapshotOptionsE)
target_compile_definitions(web_host PRIVATE SNAPSHOT_SYMBOL="${snapshot}")
target_link_options(web_host PRIVATE LINKER:--wrap=${snapshot})
target_link_libraries(web_vectors PRIVATE observatory::core)

set(programs WEB_HOST=$<TARGET_FILE:web_host> WEB_VECTORS=$<TARGET_FILE:web_vectors>
  WEB_COMMAND=$<TARGET_FILE:observatory_command>)

# *.test.mjs need Node alone; the other two also a browser and web/node_modules. None gains from a sanitizer.
file(GLOB scripts CONFIGURE_DEPENDS *.test.mjs chromium.mjs firefox.mjs)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME Web.${name} COMMAND node ${script})
  set_tests_properties(Web.${name} PROPERTIES LABELS e2e TIMEOUT 1500 ENVIRONMENT "${programs}")
endforeach()
set_tests_properties(Web.chromium PROPERTIES COST 1000)  # The longest test starts first.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
observatory_gtest(record_test SOURCES ${sources} LIBRARIES observatory::core)
target_include_directories(record_test PRIVATE ${PROJECT_SOURCE_DIR}/lib/src)

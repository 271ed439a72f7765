file(GLOB sources CONFIGURE_DEPENDS *.cc)
observatory_gtest(record_test SOURCES ${sources} LIBRARIES observatory::core)

if(NOT OBSERVATORY_ENABLED)
  return()
endif()

find_path(OBSERVATORY_ASIO_INCLUDE_DIR asio.hpp)
if(NOT OBSERVATORY_ASIO_INCLUDE_DIR)
  message(FATAL_ERROR "The coroutine tests need Asio. Install it (Debian and Ubuntu: libasio-dev).")
endif()
observatory_gtest(coroutine_test SOURCES asio_test.cc awaitable_test.cc LIBRARIES observatory::core)
target_include_directories(coroutine_test SYSTEM PRIVATE ${OBSERVATORY_ASIO_INCLUDE_DIR})
# ThreadSanitizer cannot follow Asio's fences, which guard nothing that its mutexes do not. Without recycled frames,
# AddressSanitizer sees a use of a dead one.
target_compile_definitions(coroutine_test PRIVATE ASIO_DISABLE_FENCED_BLOCK ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)
# Asio 1.22 does not detect Clang's C++20 coroutines.
target_compile_definitions(coroutine_test PRIVATE ASIO_HAS_CO_AWAIT=1 ASIO_HAS_STD_COROUTINE=1)

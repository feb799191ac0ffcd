cmake_minimum_required(VERSION 3.22)

# -O3 doubles the build time for no measured gain.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the Release build")
project(wattbridge VERSION 0.1.0 DESCRIPTION "GPU hardware counters to watts" LANGUAGES CXX)

option(WATTBRIDGE_TESTS "Build the tests and benchmarks" OFF)
option(WATTBRIDGE_UNITY "Compile the sources of each folder together" ON)
option(WATTBRIDGE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/InstallLayout.cmake)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

if(WATTBRIDGE_TESTS)
  enable_testing()
endif()
add_subdirectory(src)
add_subdirectory(stress)
if(SKBUILD OR WATTBRIDGE_TESTS)
  add_subdirectory(python)
endif()
include(cmake/Install.cmake)
if(WATTBRIDGE_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
